package runlog

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func summarize(t *testing.T, log string) string {
	t.Helper()
	var tally Tally
	if err := tally.Read(t.Context(), strings.NewReader(log)); err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, p := range tally.Patterns() {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s %s %d <%s", p.Kind, p.Key, p.Count, p.After), " <"))
	}
	return strings.Join(lines, "; ")
}

func TestPatterns(t *testing.T) {
	const both = "command helm upgrade 3; failure release is locked 3 <helm upgrade"
	times := func(n int, lines ...string) string { return strings.Repeat(strings.Join(lines, "\n")+"\n", n) }
	for name, c := range map[string]struct{ log, want string }{
		"below":      {times(2, "$ helm upgrade") + times(4, "skill: pdf") + "ERROR: once", ""},
		"thresholds": {times(2, "✗ twice") + times(3, "$ helm upgrade") + times(5, "Skill=PDF."), "command helm upgrade 3; failure twice 2; skill pdf 5"},
		"saved":      {"\uFEFF" + times(3, "[10:00] $  helm upgrade\r", "\x1b[31mERROR\x1b[0m: Release is locked\r"), both},
		"returns":    {times(3, "$ helm upgrade\r10%\r90%\rERROR: release is locked"), both},
		"numbers":    {"FAIL port 80 is taken by 3fa9c\nFAIL port 8080 is taken by 77b", "failure port N is taken by N 2"},
		"two causes": {"$ a b\nerror: no\n$ c d\nerror: no", "failure no 2"},
		"everyday":   {times(9, "$ ls -l", "$ git -C x status", "$ cd x && go test ./... 2>&1 | tail", "$ python3 -c 'a; b'", "it costs $ five"), ""},
		"chains":     {times(3, `$ cd x && A="b c" sudo timeout 5 ./bin/helm upgrade "a;b c" | tee x # helm; list`), "command helm upgrade 3"},
		"runners":    {times(3, "$ npm run e2e", "$ python3 tools/seed.py"), "command npm run e2e 3; command python3 seed.py 3"},
		"loads":      {times(3, "$ metier load pdf", "$ sed -n 1,9p .agents/skills/pdf/SKILL.md"), "skill pdf 6"},
		"events":     {times(3, `{"seq":1,"level":"info","text":"$ helm upgrade"}`, `{"level":"error","message":"release is locked","skill":7}`), both},
		"torn":       {times(3, "$ helm upgrade", `{"text":"cut of`), "command helm upgrade 3"},
		"long":       {times(3, "$ helm upgrade") + "$ helm upgrade " + strings.Repeat("x", MaxLine) + "\n$ helm upgrade", "command helm upgrade 4"},
		"claude": {times(3,
			`{"type":"user","message":{"role":"user","content":"ERROR: only said"}}`,
			`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"a","name":"Bash","input":{"command":"helm upgrade <<E\nnot run\nE"}}]}}`,
			`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"b","name":"Skill","input":{"skill":"pdf"}},{"type":"tool_use","id":"c","name":"Read","input":{"file_path":"/s/pdf/SKILL.md"}}]}}`,
			`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"c","content":"ERROR: only read"}]}}`,
			`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","is_error":true,"content":"Exit code 3\nError: release is locked"}]}}`,
		), both + "; skill pdf 6"},
		"codex": {times(3,
			`{"type":"response_item","payload":{"type":"function_call","name":"exec_command","arguments":"{\"cmd\":\"helm upgrade\"}","call_id":"a"}}`,
			`{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution","id":"a","command":["/bin/bash","-lc","helm upgrade"],"aggregated_output":"Error: release is locked\n","exit_code":3}}}`,
			`{"type":"response_item","payload":{"type":"function_call_output","call_id":"a","output":"Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code 3\nOutput:\nError: release is locked\n"}}`,
			`{"type":"response_item","payload":{"type":"function_call_output","call_id":"b","output":"Process exited with code 0\nOutput:\nError: only read\n"}}`,
		), both},
		"codex without calls": {times(3,
			`{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution","id":"a","command":["/bin/bash","-lc","helm upgrade"],"aggregated_output":"Error: release is locked\n","exit_code":3}}}`,
		), both},
	} {
		if got := summarize(t, c.log); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// The logs in testdata are what the real programs printed. make.sh there writes them anew.
func TestRealBuilds(t *testing.T) {
	npm := []string{
		"npm: code eresolve => npm install --legacy-peer-deps",
		"npm run lint: eslint: command not found",
		`npm run docs: missing script: "docs"`,
	}
	for name, want := range map[string][]string{
		"npm8": npm, "npm10": npm,
		"tsc": {"tsc: error ts2304 => sed -i s/foo/m/ a.ts; tsc -p ."},
		"make": {
			"make: no rule to make target 'dist'.",
			"make: no-such-tool: command not found",
			"make: undefined reference to `cos' => make LDLIBS=-lm",
		},
		"go": {"go: testdb (N.Ns) => DB=x go test ./...", "go: undefined: gen => go build -tags gen ./..."},
		"python": {
			"seed.py: 'db_url' => export DB_URL=sqlite://; python3 seed.py",
			"pytest: no module named 'app' => PYTHONPATH=src pytest -q",
		},
		"shell": {
			"deploy.sh: ./deploy.sh: permission denied => chmod +x deploy.sh; ./deploy.sh",
			"seed: seed: command not found => PATH=bin:$PATH seed",
		},
		"cargo": {"cargo: mismatched types"},
	} {
		log, err := os.ReadFile(filepath.Join("testdata", name+".log"))
		if err != nil {
			t.Fatal(err)
		}
		if got := lessons(t, string(log)); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
		var tally Tally
		if err := tally.Read(t.Context(), bytes.NewReader(log)); err != nil {
			t.Fatal(err)
		}
		for _, p := range tally.Patterns() {
			if p.Kind == Failure && name != "tsc" { // which runs twice
				t.Errorf("%s: one run makes %q recur", name, p.Key)
			}
		}
	}
}

// lessons reads a log twice, and returns each failure with its best fix. "?" marks a fix that is not complete.
func lessons(t *testing.T, log string) (all []string) {
	t.Helper()
	var tally Tally
	for range 2 {
		if err := tally.Read(t.Context(), strings.NewReader(log)); err != nil {
			t.Fatal(err)
		}
	}
	for _, p := range tally.Patterns() {
		line := p.Subject + ": " + p.Key
		if len(p.Fixes) > 0 {
			line += map[bool]string{true: " => ", false: " ?> "}[p.Fixes[0].Complete()]
			line += strings.Join(slices.Concat(p.Fixes[0].Edited, p.Fixes[0].Commands), "; ")
		}
		if p.Kind == Failure {
			all = append(all, line)
		}
	}
	return all
}

func TestWhatWorkedNext(t *testing.T) {
	claude := func(tool, input string, failed bool, output string) string {
		return fmt.Sprintf(`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"a","name":%q,"input":%s}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","is_error":%t,"content":%q}]}}
`, tool, input, failed, output)
	}
	bash := func(command string, failed bool, output string) string {
		return claude("Bash", fmt.Sprintf(`{"command":%q}`, command), failed, output)
	}
	codex := func(command, status, output string) string {
		return fmt.Sprintf(`{"type":"response_item","payload":{"type":"function_call","name":"exec_command","arguments":%q,"call_id":"a"}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"a","output":%q}}
`, fmt.Sprintf(`{"cmd":%q}`, command), "Process "+status+"\nOutput:\n"+output)
	}
	const stamp = "2026-01-31T09:30:00.1234567Z "
	for name, c := range map[string]struct{ log, want string }{
		"looking is no step":  {"$ helm up\nerror: no\n$ cat x\n$ helm --help\n$ helm repo update\n$ helm up", "helm: no => helm repo update; helm up"},
		"a vain try":          {"$ helm up\nerror: no\n$ rm x\n$ helm up\nerror: no\n$ helm up --force", "helm: no => helm up --force"},
		"a failed try":        {"$ helm up\nerror: no\n$ helm up -z\nexit status 2", "helm: no"},
		"only again":          {"$ helm up\nerror: no\n$ helm up", "helm: no ?> helm up"},
		"other work":          {"$ npm ci\nnpm ERR! code EUSAGE\n$ npm install", "npm: code eusage ?> npm install"},
		"other tests":         {"$ pytest\nFAILED a\n$ pytest -k b", "pytest: a ?> pytest -k b"},
		"another tool":        {"$ helm up\nerror: no\n$ terraform plan", "helm: no"},
		"two tools at once":   {"$ a\nerror: x\n$ b\nerror: y\n$ b -f\n$ a -g", "a: x => a -g | b: y => b -f"},
		"a launcher":          {"$ tsc\nzsh: command not found: tsc\n$ npx tsc", "tsc: tsc: command not found => npx tsc"},
		"a missing chore":     {"$ jq . a\nbash: jq: command not found\n$ apt-get install jq\n$ jq . a", "jq: jq: command not found => apt-get install jq; jq . a"},
		"a short password":    {"$ a\nerror: x\n$ export PGPASSWORD=pony\n$ a --token $T --password 'b c'", "a: x => export PGPASSWORD=[masked]; a --token $T --password [masked]"},
		"an editor":           {"$ a\nerror: x\n$ vim src/a.rs\n$ a", "a: x ?> a.rs; a"},
		"a hidden status":     {"$ a\nerror: x\n$ a || true", "a: x ?> a || true"},
		"hidden output":       {"$ a\nerror: x\n$ a 2>/dev/null", "a: x ?> a 2>/dev/null"},
		"the same output":     {"$ a >out\nerror: x\n$ a -f >out 2>&1", "a: x => a -f >out 2>&1"},
		"another way to hide": {"$ a >out\nerror: x\n$ a || true\n$ a -f", "a: x => a -f"},
		"other output":        {"$ a\nerror: x\n$ b 'c>=2' >> d && a", "a: x => b 'c>=2' >> d && a"},
		"killed in a script":  {"$ a\nerror: x\n$ a -j2\nbash: line 1:  123 Killed      a -j2", "a: x"},
		"a missing editor":    {"$ vim a\nbash: vim: command not found\n$ apt install vim\n$ vim --version\n$ vim a", "vim: vim: command not found => apt install vim; vim a"},
		"killed":              {"$ a\nerror: x\n$ rm -r cache\n$ a\nKilled", "a: x"},
		"interrupted":         {"$ a\nerror: x\n$ a -f\n^C", "a: x"},
		"curl":                {"$ curl localhost\ncurl: (52) Empty reply from server", "curl: empty reply from server"},
		"warnings":            {"$ npm ci\nnpm WARN error: x\nmake: [a] Error 1 (ignored)\n0 failed\n✓ throws TypeError: x", ""},
		"no commands":         {"npm ERR! code E404\nnpm ERR! 404 Not Found\nnpm ERR! 404 x\na.ts(1,2): error TS2304: x", "npm: code e404 | tsc: error ts2304"},
		"make alone":          {"make: *** [Makefile:2: all] Error 2", "make: [makefile:N: all] error N"},
		"a service":           {"$ serve\n10:00:01 ERROR one\n10:00:02 ERROR two", "serve: one | serve: two"},
		"a terminal":          {"me@box:~/a$ a\nerror: x\nPS C:\\a> a -f", "a: x => a -f"},
		"github":              {stamp + "##[group]Run a\n" + stamp + "error: x\n" + stamp + "error: y\n" + stamp + "##[error]Process completed with exit code 1.", "a: x"},
		"a pipe":              {bash("a | tail", false, "error: x") + bash("grep error log", true, "error: y") + bash("a -f | tail", false, ""), "a: x => a -f | tail"},
		"an edit":             {bash("a", true, "error: x") + claude("Edit", `{"file_path":"/p/a.ini"}`, false, "") + bash("a", false, ""), "a: x ?> a.ini; a"},
		"a silent failure":    {bash("a", true, "error: x") + bash("a -f", true, "Exit code 1"), "a: x"},
		"codex": {codex("a", "exited with code 1", "error: x") + codex("a -w", "running with session ID 1", "") +
			codex("cd b &&\n a -f", "exited with code 0", ""), "a: x => cd b && a -f"},
	} {
		if got := strings.Join(lessons(t, c.log), " | "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestPasswordsInCommandsAreMasked(t *testing.T) {
	for _, line := range []string{
		"mysql -uroot -pPW app", "mysqldump -p'PW PW' app", "docker login -u bob -p PW", "sshpass -p PW ssh a", "redis-cli -h a -a PW",
		"curl -u bob:PW a", `curl -sSu "bob:PW PW" a`, "curl --user=bob:PW a", `curl -H "Authorization: Bearer PW" a`, "curl -H 'X-Api-Key: PW' a",
		"sqlcmd -U sa -P PW", "ldapsearch -w PW", "keytool -list -storepass PW", "a --db-password PW", "sqlplus scott/PW@db",
		"openssl rsa -passin pass:PW", "echo PW | docker login --password-stdin", `printf '%s' "PW" | sudo -S id`,
		"curl -H 'X-Api-Key: PW' -u bob:PW --proxy-user al:PW a", "mysql --password=PW -pPW", "sshpass -p PW ssh -p 22 a",
		"curl 'a/?b=1&c=2' -u bob:PW", "mysql -e 'select 1; select 2' -pPW", "curl -H 'Cookie: a=PW; sid=PW' a",
		`ssh a "docker exec -it db mysql -pPW"`, "error: can't run mysql -pPW", "mysql <in -pPW",
	} {
		if got := safe(line); strings.Contains(got, "PW") {
			t.Errorf("%s is kept as %s", line, got)
		}
	}
	for _, line := range []string{
		"mysql -u root -p app", "mysql -P3306 app", "docker run -p 80:80 a", "mkdir -p a", `curl -u "$LOGIN" a`, "a --bypass cache",
		"echo $PW | docker login --password-stdin --username bob", "curl a | sort -u b", "echo yes | apt install a",
		"ansible-playbook --ask-become-pass site.yml", "psql --no-password db", "docker run --name mongo -p 27017:27017 mongo:7",
		"gh auth login -p ssh --with-token < file", `curl -H "Authorization: Bearer $TOKEN" -H 'Accept: a/b' a; make -u all`,
	} {
		if got := safe(line); got != line {
			t.Errorf("%s becomes %s", line, got)
		}
	}
}

func TestTextIsMaskedAndOneLine(t *testing.T) {
	secret := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	piece := rapid.SampledFrom([]string{" ", "'", `"`, `\`, "#", "&&", "|", "<<", "A=", "\x1b[1m", "\x00", "\r", "helm", "-C", "python", " " + secret + " ", strings.Repeat("x", 220)})
	rapid.Check(t, func(rt *rapid.T) {
		line := rapid.SampledFrom([]string{"$ ", "ERROR: ", "skill: "}).Draw(rt, "start") + strings.Join(rapid.SliceOfN(piece, 0, 8).Draw(rt, "line"), "")
		var tally Tally
		if err := tally.Read(t.Context(), strings.NewReader(line)); err != nil {
			rt.Fatal(err)
		}
		for _, p := range tally.seen {
			if all := p.Key + strings.Join(p.Examples, ""); strings.Contains(strings.ToLower(all), "ab3de") || strings.ContainsFunc(all, unicode.IsControl) {
				rt.Fatalf("%q gave %q", line, all)
			}
		}
	})
}
