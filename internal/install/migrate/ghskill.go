package migrate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/skill"
)

// ghSkill reads what "gh skill" writes under metadata in the frontmatter of each skill that it installs.
func (v *finder) ghSkill(context.Context) error {
	for _, f := range v.folders {
		if f.agent == "" {
			continue
		}
		parsed := v.parsed(f)
		if parsed == nil {
			continue
		}
		text := func(key string) string { return parsed.Text("metadata", key) }
		if text("github-repo")+text("local-path") == "" {
			continue
		}
		o := v.record(filepath.Join(f.path, skill.FileName), f.name)
		o.treeID, o.undo = text("github-tree-sha"), ghRewritten
		if text("github-repo") == "" {
			v.local(o, text("local-path"))
			continue
		}
		ref := strings.TrimPrefix(strings.TrimPrefix(cmp.Or(text("github-ref"), text("github-pinned")), "refs/heads/"), "refs/tags/")
		o.git(text("github-repo"), text("github-path"), ref)
	}
	return nil
}

// ghRewritten puts back upstream's frontmatter, which the tool writes anew, unless the user has changed what it says.
func ghRewritten(files, upstream tree.Tree) tree.Tree {
	mine, _, ok1 := parse(files)
	theirs, text, ok2 := parse(upstream)
	if !ok1 || !ok2 || !maps.Equal(values(mine), values(theirs)) {
		return files
	}
	// The tool does not keep the blank lines around the body either.
	const blank = "\r\n"
	if body := strings.TrimLeft(mine.Body, blank); strings.TrimRight(body, blank) != strings.Trim(theirs.Body, blank) {
		text = strings.TrimSuffix(text, strings.TrimLeft(theirs.Body, blank)) + body
	}
	old, _ := store.SkillFile(files)
	original, _ := store.SkillFile(upstream)
	restored := old.WithBytes([]byte(text))
	restored.Path = original.Path
	return files.Without(old.Path).With(restored)
}

func parse(files tree.Tree) (parsed *skill.Skill, text string, ok bool) {
	f, ok := store.SkillFile(files)
	if !ok {
		return nil, "", false
	}
	data, err := f.Bytes()
	if err == nil {
		parsed, err = skill.Parse("", f.Path, data)
	}
	return parsed, string(data), err == nil
}

// values returns what a frontmatter says, by path, without the tool's own keys.
func values(s *skill.Skill) map[string]string {
	all := map[string]string{}
	var walk func(at []string) bool
	walk = func(at []string) bool {
		if len(at) == 2 && at[0] == "metadata" && (strings.HasPrefix(at[1], "github-") || at[1] == "local-path") {
			return false
		}
		if text := s.Text(at...); len(at) > 0 && text != "" {
			all[fmt.Sprintf("%q", at)] = text
			return true
		}
		keys := s.Keys(at...)
		for _, key := range keys {
			walk(append(slices.Clip(at), key))
		}
		if len(keys) > 0 || len(at) == 0 {
			return true
		}
		const deepest = 8 // ends the descent into items that are not there
		items := 0
		for len(at) < deepest && walk(append(slices.Clip(at), strconv.Itoa(items))) {
			items++
		}
		return items > 0
	}
	walk(nil)
	return all
}
