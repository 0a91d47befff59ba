//go:build interop && linux

package interop

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// newReadingMachine returns a project with the built-in readers, and with files that real programs have just written
// from those in testdata/readers. The readers' programs lie outside the system's folders, as on many machines.
func newReadingMachine(t *testing.T) *machine {
	m := newMachine(t)
	if out, err := exec.Command("go", "build", "-o", m.root+"/bin/metier", "../cmd/metier").CombinedOutput(); err != nil {
		t.Fatalf("build: %v\n%s", err, out)
	}
	if err := os.CopyFS(m.project, os.DirFS("testdata/readers")); err != nil {
		t.Fatal(err)
	}
	m.env["PATH"] = strings.Join([]string{m.root + "/bin", m.tools + "/python/bin", m.tools + "/readers/bin", m.env["PATH"]}, ":")
	m.env["MODULES"] = m.tools + "/diagrams/node_modules"
	m.env["REDOCLY_TELEMETRY"], m.env["REDOCLY_SUPPRESS_UPDATE_NOTICE"] = "off", "true"
	m.run("sh", "-ec", `
		metier add builtin -s '*-reader' -s image-ocr -a claude-code
		metier policy set shell_commands allow
		metier policy set file_read allow
		convert() { soffice --headless --convert-to "$@"; }
		convert xlsx budget.fods; convert xls budget.fods; convert docx contract.fodt; convert pdf paper.fodt
		pandoc notes.md -o notes.docx; pandoc notes.md -o notes.pptx
		pdftoppm -r 200 -gray -png -singlefile paper.pdf scan
		python3 write.py
		convert pptx --outdir impress deck.pptx
		qpdf --empty --pages paper.pdf scan.pdf -- mixed.pdf
		qpdf --encrypt sesame owner 256 -- paper.pdf locked.pdf
		qpdf --encrypt '' owner 256 -- paper.pdf restricted.pdf
		"$MODULES/.bin/redocly" bundle api/openapi.yaml -o bundled.json
		NODE_PATH=$MODULES node write.cjs`)
	return m
}

// readerCommand turns "SKILL ARGS…" into the command that the skill gives.
func readerCommand(line string) []string {
	words, script := strings.Fields(line), "scripts/read.py"
	if words[0] == "mermaid-reader" {
		script = "scripts/read.mjs"
	}
	return append([]string{"env", "metier", "run", words[0], "--script", script, "--"}, words[1:]...)
}

// reads runs a reader that must succeed, and checks its text as inOrder does.
func (m *machine) reads(line string, wants ...string) string {
	m.Helper()
	text := m.succeeds(readerCommand(line)...)
	m.inOrder(line, text, wants...)
	return text
}

// cannotRead runs a reader that must fail with a message of its own.
func (m *machine) cannotRead(line string, wants ...string) {
	m.Helper()
	args := readerCommand(line)
	var text, complaints strings.Builder // they come through two pipes, in either order
	cmd := m.onLoopback(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = &text, &complaints
	if cmd.Run() == nil {
		m.Errorf("%s succeeds", line)
	}
	m.inOrder(line, text.String()+complaints.String(), append(wants, "!Traceback", "!    at ")...)
}

// inOrder checks that a text has the wanted ones in turn, whatever its spacing, and none of those that start with "!".
func (m *machine) inOrder(what, text string, wants ...string) {
	m.Helper()
	rest := strings.Join(strings.Fields(text), " ")
	for _, want := range wants {
		if unwanted, ok := strings.CutPrefix(want, "!"); ok {
			if strings.Contains(text, unwanted) {
				m.Errorf("%s has %q:\n%s", what, unwanted, text)
			}
			continue
		}
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			m.Errorf("%s lacks %q, or has it too early:\n%s", what, want, text)
			return
		}
	}
}

// refusesDamage gives a reader the first half of a file, and the encrypted bytes of another under its name.
func (m *machine) refusesDamage(skill, file, cause string) {
	m.Helper()
	whole := m.contents(m.project + "/" + file)
	m.write(m.project+"/cut/"+file, whole[:len(whole)/2])
	m.cannotRead(skill+" cut/"+file, "error: cut/"+file+": ", cause, "hint: ", "!## ")
	m.refusesNoise(skill, file)
}

func (m *machine) refusesNoise(skill, file string) {
	m.Helper()
	m.write(m.project+"/noise/"+file, m.contents(m.project + "/locked-budget.xlsx")[2048:])
	m.cannotRead(skill+" noise/"+file, "error: noise/"+file+": ", "damaged", "hint: ", "!## ")
}

// readsAsSaved checks that a text file gives the same result as Windows may save it.
func (m *machine) readsAsSaved(skill, file string) {
	m.Helper()
	path := m.project + "/" + file
	clean, want := m.contents(path), m.reads(skill+" "+file)
	defer m.write(path, clean)
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	if err != nil {
		m.Fatal(err)
	}
	for _, saved := range []string{"\uFEFF" + windows, wide} {
		m.write(path, saved)
		if got := m.reads(skill + " " + file); got != want {
			m.Errorf("%s, saved as %q…, gives\n%s", file, saved[:8], got)
		}
	}
}

func TestReaders(t *testing.T) {
	m := newReadingMachine(t)
	for _, c := range []struct {
		name string
		test func(*machine)
	}{
		{"needs", testReadersNeeds}, {"markdown", testMarkdownReader}, {"docx", testWordReader}, {"xlsx", testExcelReader},
		{"pptx", testPowerPointReader}, {"pdf", testPDFReader}, {"ocr", testImageReader}, {"openapi", testOpenAPIReader},
		{"postman", testPostmanReader}, {"drawio", testDrawioReader}, {"mermaid", testMermaidReader},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(m.in(t)) })
	}
}

// installMermaid puts the packages where `npm install` in the skill's folder would.
func (m *machine) installMermaid() {
	m.run("sh", "-ec", `to=.metier/skills/mermaid-reader/node_modules; [ -d $to ] || cp -al "$MODULES" $to || cp -aT "$MODULES" $to`)
}

func testReadersNeeds(m *machine) {
	m.failsSaying("mermaid-reader needs the npm package mermaid", "env", "metier", "doctor")
	m.cannotRead("mermaid-reader design.md", "needs the npm package mermaid", "Setup")
	m.installMermaid()
	m.run("metier", "doctor")

	// An empty environment hides the packages of the Python on the PATH, from the script and so from doctor.
	const skill = ".metier/skills/xlsx-reader"
	m.run("python3", "-m", "venv", "--without-pip", skill+"/.venv")
	m.failsSaying("xlsx-reader needs the Python package openpyxl", "env", "metier", "doctor")
	m.cannotRead("xlsx-reader budget.xlsx", "needs the Python package openpyxl", "Setup")
	m.run("sh", "-ec", `cd "$0"/python/lib/python3.9/site-packages; cp -r openpyxl* et_xmlfile* "$1"/.venv/lib/python3.9/site-packages`,
		m.tools, m.project+"/"+skill)
	m.run("metier", "doctor")
	confined := m.reads("xlsx-reader budget.xlsx", "東京")

	// Without metier, and with the encoding that Windows gives a pipe, it prints the same and leaves nothing for git.
	if direct := m.run("env", "PYTHONIOENCODING=cp1252", skill+"/.venv/bin/python", ".claude/skills/xlsx-reader/scripts/read.py", "budget.xlsx"); direct != confined {
		m.Errorf("run directly, it prints\n%s", direct)
	}
	m.inOrder("git's status", m.run("git", "status", "--short", "-uall", ".metier"), "!.venv", "!__pycache__", "!node_modules")
	m.run("metier", "verify")

	// With poppler alone, the pages that have text are read, and the others named.
	m.run("sh", "-ec", `mkdir "$0"; for name in pdfinfo pdftotext pdfimages pdftoppm; do ln -s "$(command -v $name)" "$0"; done`, m.root+"/poppler")
	out, err := m.onLoopback("env", "PATH="+m.root+"/poppler", m.tools+"/python/bin/python3", ".metier/skills/pdf-reader/scripts/read.py", "mixed.pdf").CombinedOutput()
	m.inOrder("without tesseract", fmt.Sprint(string(out), err), "11350", "## Page 2 [Not read", "needs the program tesseract", "exit status 1")
}

func testMarkdownReader(m *machine) {
	m.reads("markdown-reader design.md --outline",
		"- Frontmatter (lines 1-3) - Overview (lines 5-57) - Flows (lines 21-57) - Appendix (lines 58-60)", "!not a heading")
	m.reads("markdown-reader design.md --section flows", "21 ## Flows", "55 Duck : +swim() bool", "!Appendix", "!Overview")
	m.reads("markdown-reader design.md --tables", "lines 14-16", `| a \| b | Zürich |`)
	m.reads("markdown-reader design.md --tasks", "line 18: [x] Draw it - line 19: [ ] Build it")
	m.reads("markdown-reader design.md --links",
		"line 8: [the API](api/openapi.yaml) - ", "(lost.md) [no such file]", "(#flows) - ", "(#nowhere) [no such heading]")
	m.run("pandoc", "notes.docx", "-t", "gfm", "--reference-links", "--markdown-headings=setext", "-o", "pandoc.md")
	m.reads("markdown-reader pandoc.md", "- Goals (lines 1-", "- Costs (lines", "| Bolts | 12 |")
	m.reads("markdown-reader pandoc.md --links", "[guide](https://example.com/guide)")
	m.readsAsSaved("markdown-reader", "design.md")
	m.refusesNoise("markdown-reader", "design.md")
	m.cannotRead("markdown-reader lost.md", "cannot be opened", "paths start at the project's root")
}

func testWordReader(m *machine) {
	m.reads("docx-reader contract.docx", "# Supply agreement # Payment",
		"within {--thirty--}{>>Buyer<<}{++sixty++}{>>Buyer<<} days.[^1]",
		"The {==penalty==}{>>Seller: Too low<<} is {=={==fixed==}{>>", "Since when?",
		`colspan="2">Prices`, `rowspan="2">Bolts`, "Void after March", "Confidential draft", "Word hides - Ask for less.")
	m.reads("docx-reader contract.docx", "Says who?")
	m.reads("docx-reader contract.docx --changes accept", "within sixty days", "[^1]: Calendar days, in Zürich.", "!thirty")
	m.reads("docx-reader notes.docx", "# Launch plan # Goals - Ship early - Test first", "(https://example.com/guide)", "| Bolts | 12 |")
	m.cannotRead("docx-reader locked-contract.docx", "it is encrypted")
	m.cannotRead("docx-reader budget.xlsx", "it is an Excel workbook", "xlsx-reader")
	m.refusesDamage("docx-reader", "contract.docx", "damaged")
}

func testExcelReader(m *machine) {
	sheets := []string{
		"## Sheet: Q3 | | A | B | C | D (hidden) |",
		"| 1 | Büro 東京 | (merged: A1) | (merged: A1) | |",
		`| 2 | Rent \| heat<br>and light | 2024-02-29 | 1200.1 | 7.5% |`,
		"| 3 (hidden) | (merged: A2) | 2024-09-30 14:30:00 | 0.2 | 00501 |",
		`| 4 | (=IF(C2>0,"","none")) | 2024-03-01 (=B2+1) | 1200.3 (=SUM(C2:C3)) | #DIV/0! (=1/0) |`,
		"Merged: A1:C1, A2:A3", "Comment on C2", "An estimate", "Number format of C2, C3, C4", "€",
		"## Sheet: Rates (hidden)", "| 1 | 37:30:00 |", "- Total: ", "$C$4",
	}
	m.reads("xlsx-reader budget.xlsx", sheets...)
	m.reads("xlsx-reader budget.xlsx --sheet q3 --range C3:C4", "| 4 | 1200.3 (=SUM(C2:C3)) |", "!1200.1", "!Rates")
	m.reads("xlsx-reader budget.xlsx --outline", "4 rows within A1:D4", "1 rows within A1:A1")
	m.reads("xlsx-reader uncalculated.xlsx", "| 2 | 3 | [not calculated] (=A1*B1) |")
	m.reads("xlsx-reader 1904.xlsx", "| 2024-02-29 | 40 | [not calculated] (=B1*2) |", "({=SUM(B1*B1)})", "| 42 (=B1+2) |", "Text box: Figures are provisional")
	m.cannotRead("xlsx-reader budget.xlsx --sheet Q4", "no sheet Q4", "Q3, Rates")
	m.cannotRead("xlsx-reader locked-budget.xlsx", "it is encrypted")
	m.refusesDamage("xlsx-reader", "budget.xlsx", "damaged")

	// The advice works for an old format.
	m.cannotRead("xlsx-reader budget.xls", "Office 97-2003", "soffice --headless --convert-to xlsx --outdir FOLDER FILE")
	m.run("soffice", "--headless", "--convert-to", "xlsx", "--outdir", "converted", "budget.xls")
	m.reads("xlsx-reader converted/budget.xlsx", sheets[:4]...)
}

func testPowerPointReader(m *machine) {
	for _, deck := range []string{"deck.pptx", "impress/deck.pptx"} {
		m.reads("pptx-reader "+deck, "## Slide 1: Flow Order Ship", "- Order -- Ship",
			"## Slide 2: Sales | Targets | (merged left) |", "Chart (bar)", "| North | 19.5 | | South | 7 |", "### Notes South is late.",
			"## Slide 3 (hidden) [Picture not read")
	}
	m.reads("pptx-reader notes.pptx --slides 2-", "- Ship early - Test first", "<https://example.com/guide>", "café", "| Bolts | 12 |", "!Launch")
	m.cannotRead("pptx-reader notes.pptx --slides 9", "no slide 9", "1-3")
	m.cannotRead("pptx-reader locked-deck.pptx", "it is encrypted")
	m.refusesDamage("pptx-reader", "deck.pptx", "damaged")
}

// paperText is in paper.fodt: sentences from each of two columns, and a table below them.
var paperText = []string{
	"still floods when a spring tide meets a wind from the west",
	"the channel has moved to the north since it was last dredged",
	"Cargo Ships Tonnes Timber 14 3200 Grain 27 8150 Total 41 11350",
}

func testPDFReader(m *machine) {
	m.reads("pdf-reader mixed.pdf --pages 1", append(paperText, "!OCR", "!Page 2")...)
	m.reads("pdf-reader mixed.pdf --pages 2", append([]string{"Pages: 2", "## Page 2 Read by OCR"}, paperText...)...)
	m.reads("pdf-reader paper.pdf --layout", "The harbour lies", "Most of them", "floods")
	m.reads("pdf-reader restricted.pdf", paperText...)
	m.cannotRead("pdf-reader locked.pdf", "it is encrypted")
	m.refusesDamage("pdf-reader", "paper.pdf", "damaged")
}

func testImageReader(m *machine) {
	for _, image := range []string{"sideways.png", "upside-down.png", "crooked.jpg"} {
		m.reads("image-ocr "+image, paperText...)
	}
	m.reads("image-ocr blurred.png", "doubtful word.", "[?]")
	m.reads("image-ocr two.tiff", append([]string{"## Page 1 [No text found] ## Page 2"}, paperText...)...)
	m.cannotRead("image-ocr scan.png --lang nowhere", "no data for the language nowhere", "eng")
	m.write(m.project+"/list.png", "scan.png\n") // tesseract would read the files that it lists
	m.cannotRead("image-ocr list.png", "is not a PNG")
	m.refusesDamage("image-ocr", "scan.png", "damaged")
}

// Which of tesseract's readings errs depends on the machine's fonts, so these are given.
func TestImageReaderWeighsEachWord(t *testing.T) {
	m := withMetier(t)
	m.run("metier", "add", "builtin", "-s", "image-ocr", "-a", "claude-code")
	text := m.run("python3", "-B", "-c", `
import sys
sys.path.insert(0, ".metier/skills/image-ocr/scripts")
import ocr
def reading(*words):
    return [[ocr.Word(text, 100 * place, 10, 80, 20, confidence) for place, (text, confidence) in enumerate(words)]]
print(ocr.page_text(ocr.combined([
    reading(("Altogether", 97), ("Al", 71), ("3200", 90), ("and", 95)),
    reading(("Altogether", 80), ("41", 97), ("8200", 88), ("and", 95)),
    reading(("Jaylaboily", 10), ("lt", 20), ("00ZE", 30), ("pue", 92))])))`)
	m.inOrder("three readings", text, "Altogether 41 3200[?] and", "!and[?]")
}

func testOpenAPIReader(m *machine) {
	inTwoFiles := m.reads("openapi-reader api/openapi.yaml", "# Shop 1.10", "## Operations: 2",
		"### GET /orders/{id}", "security: key", "id (path, required): integer", "one of NO | SE", "200 — The order - application/json: Order",
		"### PUT /orders/{id} - security: none", "id (path, required)", "all of: - Order", "default 2024-02-29",
		"- Order: object - total (required): number, minimum 0 — In € - parts: array of Order")
	if bundled := m.reads("openapi-reader bundled.json"); bundled != inTwoFiles {
		m.Errorf("bundled by Redocly, it gives\n%s", bundled)
	}
	m.reads("openapi-reader bundled.json --match getorder", "GET /orders", "- Order: object", "!PUT")
	m.reads("openapi-reader bundled.json --outline", "| GET /orders/{id} | getOrder |", "!total")
	m.cannotRead("openapi-reader api/swagger.json", "server: https://shop.example.com/v0", "tags (query): array of string",
		"Body (required) - application/json: Order",
		"#/definitions/Gone at #/paths/~1orders/post/responses/200/schema leads nowhere", "errors.json", "is not fetched")
	m.readsAsSaved("openapi-reader", "api/openapi.yaml")
	m.refusesDamage("openapi-reader", "bundled.json", "not valid JSON")

	// Outside the sandbox too, a description cannot have the user's other files printed.
	m.write(m.home+"/private.yaml", "description: planted\n")
	m.write(m.project+"/prying.yaml", "openapi: 3.1.0\ncomponents: {schemas: {A: {$ref: ../home/private.yaml}}}\n")
	out, _ := m.onLoopback("env", "python3", ".metier/skills/openapi-reader/scripts/read.py", "prying.yaml").CombinedOutput()
	m.inOrder("a reference out of the project", string(out), "below the current folder", "!planted")
}

func testPostmanReader(m *machine) {
	m.reads("postman-reader shop.postman_collection.json --environment live.postman_environment.json",
		"| base | https://shop.example.com/v1 |", "## Requests: 3", "GET {{base}}/health - auth: none",
		"### Orders / List GET {{base}}/orders?page=2&api_key=[hidden] - auth: bearer (token = {{token}}), from the collection",
		"### Orders / Admin / Refund POST", "basic (username = root, password = [hidden]), from the folder Admin",
		`"amount": 5`, `pm.environment.set("refund", "done")`, "Saved response 201", "## Undefined variables - region ## Environment: Live", "!planted")
	m.reads("postman-reader live.postman_environment.json", "| token | [hidden] |", "!planted")
	m.reads("postman-reader shop.postman_collection.json --outline --match admin", "## Requests: 1", "| Orders / Admin / Refund | POST", "!planted")
	m.reads("postman-reader converted.json", "## Requests: 2", "GET {{baseUrl}}/orders/:id?country=", "apikey (key = X-Key", "PUT ", `"since"`)
	m.readsAsSaved("postman-reader", "shop.postman_collection.json")
	m.refusesDamage("postman-reader", "shop.postman_collection.json", "not valid JSON")
}

func TestPostmanReaderHidesCredentialsInProse(t *testing.T) {
	m := withMetier(t)
	m.write(m.project+"/a.json", `{"info": {"name": "Shop", "description": "Token: required. Try API_KEY=planted-1 curl -u root:planted-2 -H 'X-Api-Key: planted-3'"},
		"item": [{"name": "Add", "request": {"url": "/a", "body": {"mode": "raw", "raw": "date: 2024-02-29\nAuthorization: Token planted-4"}}}],
		"event": [{"listen": "prerequest", "script": {"exec": ["headers.add({key:'X-Shop-Key', value:'planted-5'})",
			"headers.upsert({value: 'planted-6', name: 'Authorization'})", "headers.add({key: 'Accept', value: 'text/csv'})",
			"headers.add({key: 'X-Key', type: 'text', value: 'planted-7'})", "send({key: 'planted8a1b2', value: 3})"]}}]}`)
	m.run("metier", "add", "builtin", "-s", "postman-reader", "-a", "claude-code")
	text := m.run("python3", ".metier/skills/postman-reader/scripts/read.py", "a.json")
	m.inOrder("a.json", text, "Token: required.", "X-Api-Key: [hidden]", "key:'X-Shop-Key', value:'[hidden]'", "key: 'Accept', value: 'text/csv'",
		"date: 2024-02-29", "!planted")
}

func testDrawioReader(m *machine) {
	plain := m.reads("drawio-reader plain.drawio", "## Page 1: System", "- [1] Cloud (swimlane)", "[3] Orders (cylinder3; owner: Sales)",
		"[2] API / Zürich & 100% <.. [3] Orders", "[4] User --> [2] API / Zürich & 100%: calls", "[4] User --> (loose end, at [3] Orders): reads",
		"## Page 2: Legend", "[1] a < b")
	if !strings.Contains(plain, "\n  - [2] API") {
		m.Errorf("the container does not hold its shapes:\n%s", plain)
	}
	for _, file := range []string{"compressed.drawio", "picture.drawio.svg", "picture.drawio.png"} {
		if got := m.reads("drawio-reader " + file); got != plain {
			m.Errorf("%s gives\n%s", file, got)
		}
	}
	m.cannotRead("drawio-reader blank.png", "no diagram inside")
	m.write(m.project+"/torn.drawio", `<mxfile><diagram>jZJNb4MwDIZ/</diagram>
		<diagram><mxGraphModel><root><mxCell id="0"/><mxCell id="1" parent="0"/><mxCell id="2" parent="1" value="Kept" vertex="1"/></root></mxGraphModel></diagram></mxfile>`)
	m.cannotRead("drawio-reader torn.drawio", "## Page 1 [Not read] ## Page 2", "Kept", "page 1 cannot be unpacked")
	m.write(m.project+"/entity.drawio", `<!DOCTYPE mxfile [<!ENTITY a "b">]><mxfile><diagram name="&a;"/></mxfile>`)
	m.cannotRead("drawio-reader entity.drawio", "declares entities")
	m.readsAsSaved("drawio-reader", "plain.drawio")
	m.refusesDamage("drawio-reader", "compressed.drawio", "damaged")
}

func testMermaidReader(m *machine) {
	m.installMermaid()
	m.reads("mermaid-reader design.md",
		`lines 24-28: flowchart ### Nodes - shop: The shop (group) - A: Cart "new" - B: Paid? (decision)`,
		"- A --> B: pay - B ..> C - B ..> D - C --> E - D --> E",
		"lines 34-41: sequence", "(1) U --> API: order - alt in stock - (2) API ..> U: ok - else sold out - (3) API ..x U: sorry",
		"int id PK", "CUSTOMER (exactly one) -- ORDER (zero or more): places", "+swim() : bool", "Animal (parent) <-- Duck")
	examples := strings.Count(m.contents(m.project+"/examples.md"), "````mermaid")
	m.reads("mermaid-reader examples.md", fmt.Sprintf("## Diagram %d,", examples), "!undefined", "![object")
	m.cannotRead("mermaid-reader broken.mmd", `error: broken.mmd: line 10: syntax error at "B --> C[x(]"`)
	m.cannotRead("mermaid-reader notes.md", "holds no Mermaid diagram")
	m.readsAsSaved("mermaid-reader", "design.md")
	m.refusesNoise("mermaid-reader", "broken.mmd")
}
