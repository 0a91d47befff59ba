package inventory

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/metier/metier/internal/scope"
	"github.com/metier/metier/internal/scope/seal"
	"github.com/metier/metier/internal/tree/watch"
)

const (
	project  = "project/.metier/skills/"
	global   = "home/skills/"
	external = "project/.claude/skills/"
)

// machine is a project, a global scope and a user's home.
type machine struct {
	*testing.T
	root string
}

func newMachine(t *testing.T, files map[string]string) machine {
	root, err := filepath.EvalSymlinks(t.TempDir())
	m := machine{t, root}
	m.must(err)
	m.write("project/.git/HEAD", "")
	for path, text := range files {
		m.write(path, text)
	}
	_, err = seal.Ensure(m.env("cache").Global().Area(nil).KeyFile)
	m.must(err)
	return m
}

func (m machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m machine) write(path, text string) {
	path = filepath.Join(m.root, path)
	m.must(os.MkdirAll(filepath.Dir(path), 0o777))
	m.must(os.WriteFile(path, []byte(text), 0o666))
}

// settle returns once a file that was written last has a stamp that can be kept.
func (m machine) settle() {
	m.write("clock/last", "")
	for watch.Take(filepath.Join(m.root, "clock/last")) == watch.Unsure {
		time.Sleep(5 * time.Millisecond)
	}
}

func (m machine) env(cache string) scope.Env {
	folders := map[string]string{"HOME": "user", "USERPROFILE": "user", "METIER_HOME": "home", "METIER_CACHE": cache}
	env, err := scope.Locate(filepath.Join(m.root, "project"), func(name string) string {
		if folders[name] == "" {
			return ""
		}
		return filepath.Join(m.root, folders[name])
	})
	m.must(err)
	return env
}

func (m machine) take(cache string) Snapshot {
	s, err := Take(m.Context(), m.env(cache), Options{})
	m.must(err)
	return s
}

func skillText(frontmatter string) string {
	return "---\ndescription: Use it.\n" + frontmatter + "\n---\nDo it.\n"
}

func TestResolveName(t *testing.T) {
	names := []string{"flaky", "My_Notes", "a_b", "a.b", "c_d", "c-d", "packs/kit", "Kit", "packs/box", "café", "FLAKY"}
	for typed, meant := range map[string]string{
		"flaky": "flaky", "FLAKY": "FLAKY", "Flaky": "flaky", "my_notes": "My_Notes", "MY-NOTES": "My_Notes",
		"c-d": "c-d", "kit": "packs/kit", "KIT": "Kit", "BOX": "packs/box", "packs/box": "packs/box",
		"cafe\u0301": "café", "cafe": "café", "a-b": "", "packs-box": "", "flak": "", "": "",
	} {
		if got, ok := ResolveName(typed, names); got != meant || ok != (meant != "") {
			t.Errorf("%q means %q (%v), want %q", typed, got, ok, meant)
		}
	}
}

func TestWhichDefinitionWins(t *testing.T) {
	good, broken, draft := skillText(""), "---\ndescription: [\n---\n", skillText("status: draft")
	for name, c := range map[string]struct {
		files  map[string]string
		winner scope.Kind // "" if the name cannot be used
	}{
		"the narrower scope":        {map[string]string{project + "a/SKILL.md": good, global + "a/SKILL.md": good}, scope.Project},
		"in any letter case":        {map[string]string{project + "A/skill.md": good, global + "a/SKILL.md": good}, scope.Project},
		"any store before an agent": {map[string]string{external + "a/SKILL.md": good, global + "a/SKILL.md": good}, scope.Global},
		"an agent's own":            {map[string]string{external + "a/SKILL.md": good}, External},
		"a draft hides nothing":     {map[string]string{project + "a/SKILL.md": draft, global + "a/SKILL.md": good}, scope.Global},
		"nor does a bare folder":    {map[string]string{project + "a/notes.txt": "", global + "a/SKILL.md": good}, scope.Global},
		"nor a missing download": {
			map[string]string{"project/metier.toml": "[skills.a]\nsource = \"./up\"\n", global + "a/SKILL.md": good}, scope.Global,
		},
		"a broken one still hides": {map[string]string{project + "a/SKILL.md": broken, global + "a/SKILL.md": good}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newMachine(t, c.files).take("cache")
			got, err := s.View.Get(t.Context(), "a")
			if c.winner == "" {
				if err == nil || errors.Is(err, ErrUnknown) || len(s.Skills) != 0 || len(s.Unreadable) != 1 {
					t.Errorf("got %v, and listed %v", err, s.Listing)
				}
			} else if err != nil || got.Scope != c.winner || len(s.Skills) != 1 || s.Skills[0].Path != got.Path {
				t.Errorf("got %s (%v), and listed %v", got.Scope, err, s.Skills)
			}
		})
	}
}

func TestWhoMaySupersede(t *testing.T) {
	old := Skill{Record: Record{Name: "old", Source: "acme/skills"}}
	for _, c := range []struct {
		by  Record
		may bool
	}{
		{Record{Name: "new", Own: true}, true},
		{Record{Name: "new", Source: "acme/skills"}, true},
		{Record{Name: "new", Source: "other/skills"}, false},
		{Record{Name: "new"}, false},
		{Record{Name: "old", Own: true}, false},
	} {
		if got := (Skill{Record: c.by}).MaySupersede(old); got != c.may {
			t.Errorf("%+v: got %v", c.by, got)
		}
	}
}

func TestCacheSparesOnlyTheUnchanged(t *testing.T) {
	m := newMachine(t, map[string]string{project + "a/SKILL.md": skillText(""), project + "b/SKILL.md": skillText("")})
	m.settle()
	m.take("cache")
	m.write(project+"b/SKILL.md", skillText("version: 2"))
	m.settle()
	view, err := Open(t.Context(), m.env("cache"), "", nil)
	m.must(err)
	c := openCache(view.stores[0])
	for _, s := range view.stored {
		c.fill(&s)
	}
	if len(c.added) != 1 || c.added[view.stored[1].ID()] == "" {
		t.Errorf("parsed %v, want b alone", c.added)
	}
}

// A field that is added to Meta or Traits must be added to the cache's entries too.
func TestCacheEntryHoldsEveryField(t *testing.T) {
	m := newMachine(t, map[string]string{project + "a/SKILL.md": skillText("")})
	view, err := Open(t.Context(), m.env("cache"), "", nil)
	m.must(err)
	want, got := view.stored[0], view.stored[0]
	want.Description = "Some text."
	for _, part := range []reflect.Value{reflect.ValueOf(&want.Meta).Elem(), reflect.ValueOf(&want.Traits).Elem()} {
		for field, value := range part.Fields() {
			samples := map[reflect.Kind]any{reflect.String: field.Name, reflect.Bool: true, reflect.Slice: []string{field.Name, ""}}
			value.Set(reflect.ValueOf(samples[value.Kind()]))
		}
	}
	if entry := want.toEntry(7); got.fromEntry(entry, 8) || !got.fromEntry(entry, 7) || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

// After any change, a listing equals a cold one, and the stamps of the one before show it if it differs.
func TestListingIsNeverStale(t *testing.T) {
	m, random := newMachine(t, nil), rand.New(rand.NewPCG(1, 7))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	describe := func(s Snapshot) (lines []string) {
		for _, skills := range [][]Skill{s.Skills, s.Unreadable, s.Drafts, s.Missing} {
			for _, s := range skills {
				lines = append(lines, fmt.Sprintln(s.Record, s.Traits, s.File(), s.Err))
			}
		}
		return lines
	}
	m.write("project/.metier/packs/kit/plugin.json", `{"name": "kit"}`)
	for round := range 80 {
		m.settle()
		before := m.take("cache")
		stamps := before.FS.Stamps()
		if !stamps.Unchanged() {
			t.Fatalf("round %d: a change was seen where there is none", round)
		}
		name := pick("a", "b", "c")
		dir := pick(project, global, external, "project/.metier/packs/kit/skills/") + name
		switch random.IntN(6) {
		case 0:
			m.must(os.RemoveAll(filepath.Join(m.root, dir+pick("", "/SKILL.md"))))
		case 1:
			m.write("project/metier.toml", "[skills."+name+"]\n"+pick(`load = "off"`, `source = "./up"`, "pinned = true"))
		default:
			frontmatter := pick("status: draft", "status: verified", "type: repo", "disable-model-invocation: true",
				"supersedes: [a]", "tags: [x]", "tags: [y]", "tags: [")
			m.write(dir+pick("/SKILL.md", "/SKILL.md", "/skill.md"), skillText("name: "+name+"\n"+frontmatter))
		}
		warm, cold := describe(m.take("cache")), describe(m.take(fmt.Sprint("cold/", round)))
		if !reflect.DeepEqual(warm, cold) || stamps.Unchanged() && !reflect.DeepEqual(describe(before), cold) {
			t.Fatalf("round %d, %s:\n%s\nwant\n%s", round, dir, strings.Join(warm, ""), strings.Join(cold, ""))
		}
	}
}
