//go:build interop && linux

package main

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// The columns of the side-by-side table.
const (
	floor = iota
	metier
	npmSkills
	ghSkill
)

const store = ".metier/skills"

// adds returns each tool's way to install all of a repository into an empty project.
func adds(r *repository) []*job {
	return []*job{
		floor: {
			args:  []string{"sh", "-c", `git clone --quiet --depth 1 "$0" "$TMPDIR/clone" && cp -R "$TMPDIR/clone/skills" . && sync -f skills`, r.url()},
			check: r.isIn("skills"),
		},
		metier: {
			args:  []string{"metier", "add", r.url(), "--all", "-y", "-a", "claude-code", "-a", "codex"},
			check: r.isIn(".claude/skills", ".agents/skills"),
		},
		npmSkills: {
			args:  []string{"skills", "add", r.url(), "-y", "-s", "*", "-a", "claude-code", "codex"},
			check: r.isIn(".claude/skills", ".agents/skills"),
		},
		ghSkill: {
			args:  []string{"gh", "skill", "install", r.path(), "--from-local", "--all", "--agent", "claude-code"},
			check: r.isIn(".claude/skills"),
		},
	}
}

// copies returns each tool's way to install all of a local folder for one agent, which is all that gh does in adds.
func copies(r *repository) []*job {
	installed := r.isIn(".claude/skills")
	return []*job{
		floor:     {args: []string{"cp", "-R", r.path("skills"), "."}, check: r.isIn("skills")},
		metier:    {args: []string{"metier", "add", r.path(), "--all", "-y", "-a", "claude-code"}, check: installed},
		npmSkills: {args: []string{"skills", "add", r.path(), "-y", "-s", "*", "-a", "claude-code"}, check: installed},
		ghSkill:   adds(r)[ghSkill],
	}
}

// isIn checks that each folder has every file at its size. gh rewrites a SKILL.md, so that need only have content.
func (r *repository) isIn(dirs ...string) func(site, sample) error {
	return func(s site, _ sample) error {
		for _, dir := range dirs {
			for name, size := range r.sizes {
				info, err := os.Stat(s.path(dir, name))
				if err != nil {
					return err
				}
				if got := int(info.Size()); got == 0 || got != size && filepath.Base(name) != "SKILL.md" {
					return fmt.Errorf("%s/%s has %d bytes, not %d", dir, name, got, size)
				}
			}
		}
		return nil
	}
}

// find is the floor of every command that reads: one stat for each skill in the store.
func find(s *site, skills int) *job {
	return &job{site: s, args: []string{"find", store, "-name", "SKILL.md", "-size", "+0"}, check: func(_ site, got sample) error {
		if found := strings.Count(got.stdout, "\n"); found < skills {
			return fmt.Errorf("it found %d of %d skills", found, skills)
		}
		return nil
	}}
}

// list is a command that must print the name of every skill of r.
func list(s *site, r *repository, args ...string) *job {
	return &job{site: s, args: args, check: func(_ site, got sample) error {
		printed := map[string]bool{}
		for word := range strings.FieldsFuncSeq(got.stdout, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune("/\x1b", c) }) {
			printed[word] = true
		}
		for _, name := range r.names {
			if !printed[name] {
				return errors.New("it left out " + name)
			}
		}
		return nil
	}}
}

func says(text string) func(site, sample) error {
	return func(_ site, got sample) error {
		if !strings.Contains(got.stdout+got.stderr, text) {
			return fmt.Errorf("it did not say %q", text)
		}
		return nil
	}
}

func idleInstall(s *site) *job {
	return &job{site: s, args: []string{"metier", "install"}, check: says("Nothing to do")}
}

// hook sends the first prompt of a new conversation, which asks for a skill and must be given it.
func hook(s *site, skill poolSkill) *job {
	return &job{site: s, args: []string{"metier", "hook"}, check: says(`<metier-match name=\"` + skill.Name), input: func() string {
		words := strings.Fields(skill.Description)
		event, _ := json.Marshal(map[string]string{ // strings always marshal
			"hook_event_name": "UserPromptSubmit", "session_id": rand.Text(), "cwd": s.path(),
			"prompt": "Use the " + skill.Name + " skill: " + strings.Join(words[:min(len(words), 20)], " "),
		})
		return string(event)
	}}
}
