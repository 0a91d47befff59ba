package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/metier/metier/internal/text/textfile"
	"github.com/metier/metier/internal/tree/bounded"
	"github.com/metier/metier/internal/tree/watch"
)

// Level says how far a skill is switched off.
type Level int

// The levels.
const (
	On     Level = iota
	Manual       // it is used only when a person names it
	Off
)

// Switch is one setting that turns skills on or off in an agent.
type Switch struct {
	Level Level
	File  string // that holds the setting
	Key   string // the setting's, with dots
	Word  string // its value, where that is one

	Name string // of the skill, or "" if Path says which
	Path string // of its SKILL.md

	folds, wildcards bool
}

// Names reports whether the switch is about the skill of this name.
func (s Switch) Names(name string) bool {
	switch {
	case s.folds:
		return strings.EqualFold(s.Name, name)
	case s.wildcards:
		matched, _ := path.Match(s.Name, name) // a malformed pattern names nothing
		return matched
	}
	return s.Name == name
}

// offRow says how skills are switched off in one agent.
type offRow struct {
	client   string // its name as an MCP client
	variable string // that it sets for the commands of its model

	settings Config // every file counts, and the later one wins
	managed  list   // an administrator's files, which win over all
	decode   func(json.RawMessage) ([]Switch, error)

	folds     bool // it ignores the letter case of names
	wildcards bool // * and ? in a name stand for any text and any character

	authorFile string // in a skill's folder
	authorKey  list   // where false in that file makes the skill Manual
}

// offRows holds, by name, the agents that have such switches. interop/ tries each against the real program.
func offRows() map[string]offRow {
	const dir = config + "/opencode/"
	return map[string]offRow{
		"claude-code": {
			client: "claude-code", variable: "CLAUDECODE",
			settings: Config{
				list{".claude/settings.json", ".claude/settings.local.json"},
				list{claudeHome + "/settings.json"},
				list{"skillOverrides"},
			},
			managed: list{
				"/etc/claude-code/managed-settings.json",
				"/Library/Application Support/ClaudeCode/managed-settings.json",
				"$ProgramFiles/ClaudeCode/managed-settings.json",
			},
			decode: levelsByName(map[string]Level{"off": Off, "user-invocable-only": Manual}),
		},
		"codex": {
			client: "codex-mcp-client", variable: "CODEX_THREAD_ID",
			// Codex ignores this key in a project's config.
			settings:   Config{nil, list{codexHome + "/config.toml"}, list{"skills", "config"}},
			decode:     enabledEntries,
			authorFile: "agents/openai.yaml", authorKey: list{"policy", "allow_implicit_invocation"},
		},
		"gemini-cli": {
			client: "gemini-cli-mcp-client", variable: "GEMINI_CLI",
			settings: Config{list{".gemini/settings.json"}, list{geminiSettings}, list{"skills", "disabled"}},
			decode:   disabledNames, folds: true,
		},
		"github-copilot": {
			client: "copilot-cli", variable: "COPILOT_CLI",
			settings: Config{
				list{".github/copilot/settings.json", ".github/copilot/settings.local.json"},
				list{copilotHome + "/settings.json"},
				list{"disabledSkills"},
			},
			decode: disabledNames,
		},
		"opencode": {
			client: "opencode", variable: "OPENCODE",
			settings: Config{
				list{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"},
				list{dir + "config.json", dir + "opencode.json", dir + "opencode.jsonc", "$OPENCODE_CONFIG"},
				list{"permission", "skill"},
			},
			decode: levelsByName(map[string]Level{"deny": Off}), wildcards: true,
		},
	}
}

// Client returns the agent that gives this name as an MCP client, if it is one that has switches.
func (t Table) Client(name string) (Agent, bool) {
	for agent, row := range offRows() {
		if row.client == name {
			a, err := t.Get(agent)
			return a, err == nil
		}
	}
	return Agent{}, false
}

// Running returns the agent with switches that started this process. Where one agent runs inside another, nothing
// tells which is the inner one, and it returns the zero value, as it does for none.
func (t Table) Running(getenv func(string) string) Agent {
	var names []string
	for name, row := range offRows() {
		if getenv(row.variable) != "" {
			names = append(names, name)
		}
	}
	if len(names) != 1 {
		return Agent{}
	}
	a, _ := t.Get(names[0]) // a table without it knows no agent here
	return a
}

// Switches returns what is set in a's configs at the sites, which come widest first. Of those about one skill, the
// last holds. The error names the configs that cannot be read; the others still count.
func (a Agent) Switches(sites []Site) ([]Switch, error) {
	row, home := offRows()[a.Name], sites[0]
	var all []Switch
	var failures []error
	for _, file := range row.files(sites) {
		switches, err := row.read(home, file)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", file, err))
		}
		all = append(all, switches...)
	}
	return all, errors.Join(failures...)
}

// files returns the agent's configs at the sites, the one that wins last.
func (row offRow) files(sites []Site) (files []string) {
	for _, s := range sites {
		files = append(files, s.Files(row.settings)...)
	}
	return slices.Concat(files, sites[0].Files(Config{User: row.managed}))
}

func (row offRow) read(home Site, file string) ([]Switch, error) {
	var value json.RawMessage
	err := home.readSetting(file, bounded.Large, row.settings.Key, &value)
	if err != nil || value == nil {
		return nil, err
	}
	switches, err := row.decode(value)
	for i := range switches {
		s := &switches[i]
		s.File, s.Key = file, strings.Join(row.settings.Key, ".")
		s.folds, s.wildcards = row.folds, row.wildcards
		s.Path = home.expandHome(s.Path)
		if s.Path != "" && !filepath.IsAbs(s.Path) {
			s.Path = filepath.Join(filepath.Dir(file), s.Path)
		}
	}
	return switches, err
}

// Authors reads the switch by which a skill's author keeps it from one agent's model.
type Authors struct {
	file string
	key  list
}

// Authors returns the way to a's switch, which most agents lack.
func (a Agent) Authors() Authors {
	row := offRows()[a.Name]
	return Authors{native(row.authorFile), row.authorKey}
}

// Exist reports whether a skill's own files can switch it off for the agent.
func (a Authors) Exist() bool { return a.file != "" }

// Switch returns what the author of the skill in a folder has set. Most skills cost it one stat, and few are parsed.
func (a Authors) Switch(folder string) Switch {
	if !a.Exist() {
		return Switch{}
	}
	disk, file, allowed := Site{}, folder+string(filepath.Separator)+a.file, true
	if watch.Of(file) == watch.Absent || !disk.isFile(file) { // the first costs less, and most skills have no such file
		return Switch{}
	}
	data, _ := disk.FS.ReadFile(file, bounded.Small) // what cannot be read switches nothing off
	if bytes.Contains(textfile.Decode(data), []byte(a.key[len(a.key)-1])) {
		_ = disk.readSetting(file, bounded.Small, a.key, &allowed) // nor does what cannot be parsed
	}
	if allowed {
		return Switch{}
	}
	return Switch{Level: Manual, File: file, Key: strings.Join(a.key, ".")}
}

// disabledNames decodes a list of the skills that are off.
func disabledNames(value json.RawMessage) (switches []Switch, err error) {
	var names []string
	err = json.Unmarshal(value, &names)
	for _, name := range names {
		switches = append(switches, Switch{Level: Off, Name: name})
	}
	return switches, err
}

// enabledEntries decodes a list of tables, each with a name or a path, and whether that skill is enabled.
func enabledEntries(value json.RawMessage) (switches []Switch, err error) {
	var entries []struct {
		Name, Path string
		Enabled    *bool
	}
	err = json.Unmarshal(value, &entries)
	for _, e := range entries {
		s := Switch{Name: e.Name, Path: e.Path}
		if e.Enabled != nil && !*e.Enabled {
			s.Level = Off
		}
		switches = append(switches, s)
	}
	return switches, err
}

// levelsByName returns a decoder of an object that gives each name a word, in its order. A word that is not among
// levels means On, and one in place of the object is about the name "*".
func levelsByName(levels map[string]Level) func(json.RawMessage) ([]Switch, error) {
	return func(value json.RawMessage) (switches []Switch, err error) {
		d := json.NewDecoder(bytes.NewReader(value))
		first, err := d.Token()
		if word, ok := first.(string); ok {
			return []Switch{{Level: levels[word], Name: "*"}}, nil
		}
		if first != json.Delim('{') {
			return nil, errors.Join(err, errors.New("the setting is not an object"))
		}
		for d.More() {
			name, err := d.Token()
			if err != nil {
				return switches, err
			}
			var word string
			if err := d.Decode(&word); err != nil {
				return switches, err
			}
			switches = append(switches, Switch{Level: levels[word], Word: word, Name: fmt.Sprint(name)})
		}
		return switches, nil
	}
}
