package plan

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/metier/metier/internal/agent"
	"github.com/metier/metier/internal/parallel"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/source/carry"
	"github.com/metier/metier/internal/text/markup"
	"github.com/metier/metier/internal/text/slug"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/skill"
)

const alwaysOnPreface = "<!-- `metier sync` rewrites this block. Edit the files that it names instead. -->\n" +
	"These skills apply to every task. Paths in a skill start at the folder of its file.\n"

// skillState is a skill as the change leaves it.
type skillState struct {
	name     string
	settings manifest.Skill
	own      bool
	file     string
	parsed   *skill.Skill // nil if it cannot be read, or could not be always-on
	err      error
	has      carry.Has // set with parsed

	rewritten  bool // the store's files have paths that hold only in a mirror
	superseded bool
	withheld   bool // it is private
}

func (s skillState) always() bool {
	return s.parsed != nil && s.err == nil && !s.withheld && store.AlwaysOn(s.parsed, s.own, s.settings.Load, s.superseded)
}

// retires returns the names that an own skill supersedes.
func (s skillState) retires() []string {
	if s.parsed == nil || !s.own || store.Status(s.parsed, true) == store.Draft {
		return nil
	}
	return store.Supersedes(s.parsed)
}

// alwaysOn returns the block that gives the always-on skills to the agents that a prompt hook does not serve,
// if the change can alter it.
func (p *Plan) alwaysOn(b *batch) []section {
	p.noteAlwaysOn(b)
	needsBlock := p.needsBlock(b)
	if !needsBlock && len(p.Store.Scope.Site().InstructionFiles()) == 0 || !p.touchesAlwaysOn(b) {
		return nil
	}
	var skills []skillState
	if needsBlock {
		skills = p.alwaysOnStates(b)
	}
	s := section{name: alwaysOnBlock, instead: "add those skills to a project"}
	readBy := map[string][]string{}
	for _, sk := range skills {
		if !sk.always() {
			continue
		}
		for _, a := range p.served(sk.settings.Agents) {
			if !a.Prompt().NeedsBlock(sk.parsed.Body) {
				continue
			}
			readBy[sk.name] = append(readBy[sk.name], a.Name)
			known := slices.ContainsFunc(s.agents, func(other agent.Agent) bool { return other.Name == a.Name })
			if !known {
				s.agents = append(s.agents, a)
			}
		}
	}
	s.text = func(readers []string, old []byte) (string, error) {
		var text strings.Builder
		for _, sk := range skills {
			switch {
			case sk.err != nil && bytes.Contains(old, []byte(markup.Opening(sk.name))):
				// A slip in a skill, or a clone that has yet to fetch it, must not take it from the agents.
				return "", fmt.Errorf("%s: %w", sk.name, sk.err)
			case sk.always() && slices.ContainsFunc(readBy[sk.name], func(name string) bool { return slices.Contains(readers, name) }):
				text.WriteString("\n" + p.alwaysOnText(sk, old))
			}
		}
		if text.Len() == 0 {
			return "", nil
		}
		return alwaysOnPreface + text.String(), nil
	}
	return []section{s}
}

// alwaysOnText returns a skill's part of the block, with a file from whose folder its paths hold. old is the standing text.
func (p *Plan) alwaysOnText(s skillState, old []byte) string {
	file, body, after := s.file, s.parsed.Body, ""
	if !p.acceptsCommit || !markup.HoldsSkill(string(old), s.name, body) { // the first release wrote it as it is
		body = carry.Self{Name: s.name, Folder: ".", Has: s.has}.Point(body)
	}
	if s.rewritten {
		folders, _ := p.Mirrors.Folders(s.settings.Agents) // planning its mirrors reports a mistyped agent
		if len(folders) > 0 && p.Store.Scope.Mirrored() && s.settings.Load != manifest.OnDemand {
			file = filepath.Join(folders[0].Path, slug.Portable(s.name), skill.FileName)
		} else {
			after = "Its other files work in the folder that `metier load " + slug.Portable(s.name) + "` names.\n"
		}
	}
	return markup.Skill(s.name, filepath.ToSlash(p.Store.Scope.Show(file)), body) + after
}

// noteAlwaysOn names the skills that their own text makes always-on where the user may not expect it:
// those that have just become the user's own, and those just set to on-demand.
func (p *Plan) noteAlwaysOn(b *batch) {
	var candidates, names []string
	for name, landed := range b.landed {
		s := p.skills[name]
		load := s.Settings().Load
		switched := load == manifest.OnDemand && p.Store.Declared.Skill(name).Load != load
		if landed && load != manifest.Always && (s.opened == nil || switched) {
			candidates = append(candidates, name)
		}
	}
	always := make([]bool, len(candidates))
	parallel.Each(len(candidates), func(i int) { always[i] = p.skillState(candidates[i], b).always() })
	for i, name := range candidates {
		if always[i] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	if len(names) > 0 {
		p.Notef("%s: `type: repo` gives a skill of your own to every prompt, in full; remove that line to stop it", strings.Join(names, ", "))
	}
}

// needsBlock reports whether the change leaves the scope with any agent that may need the block.
func (p *Plan) needsBlock(b *batch) bool {
	names := slices.Clone(p.Agents)
	for name, declared := range p.Store.Declared.Skills {
		if !b.landed[name] {
			names = manifest.Union(names, declared.Agents)
		}
	}
	for name := range b.landed {
		names = manifest.Union(names, p.skills[name].Declared.Agents)
	}
	return slices.ContainsFunc(p.served(names), func(a agent.Agent) bool { return a.Prompt().MayNeedBlock() })
}

// touchesAlwaysOn spares a change to ordinary skills the reading of all the others.
func (p *Plan) touchesAlwaysOn(b *batch) bool {
	if p.touchesBlocks() {
		return true
	}
	names := slices.Collect(maps.Keys(b.landed))
	var touches atomic.Bool
	parallel.Each(len(names), func(i int) {
		if !touches.Load() && p.bearsOnAlwaysOn(names[i], b) {
			touches.Store(true)
		}
	})
	return touches.Load()
}

// bearsOnAlwaysOn reports whether a skill that has landed may be in the block or keep another out, before or after the change.
func (p *Plan) bearsOnAlwaysOn(name string, b *batch) bool {
	st := p.Store
	if len(st.Declared.Skills[name].MembersSetTo(manifest.Always))+len(p.skills[name].Declared.MembersSetTo(manifest.Always)) > 0 {
		return true
	}
	before := skillState{name: name, settings: st.Declared.Skill(name), own: st.Own(name)}
	return slices.ContainsFunc([]skillState{p.read(before, p.skills[name].opened), p.skillState(name, b)}, func(s skillState) bool {
		return s.always() || s.err != nil || len(s.retires()) > 0
	})
}

func (p *Plan) alwaysOnStates(b *batch) []skillState {
	var skills []skillState
	retired := map[string]bool{}
	for _, name := range b.keys() {
		s := p.skillState(name, b)
		skills = append(skills, p.alwaysOnMembers(name, s.settings, b)...)
		if !b.present[name] && s.settings.Load == manifest.Always {
			s.err = p.notInstalled()
		}
		if s.always() && s.own && !p.inInstructions(name) {
			s.withheld, s.err = p.withheld(name, "its always-on text")
		}
		if s.always() || s.err != nil {
			skills = append(skills, s)
		}
		for _, old := range s.retires() {
			if old := tree.Fold(old); old != tree.Fold(name) {
				retired[old] = true
			}
		}
	}
	for i, s := range skills {
		skills[i].superseded = retired[tree.Fold(s.name)]
	}
	return skills
}

func (p *Plan) notInstalled() error {
	return problem.With(errors.New("it is not installed"), "run "+p.Store.Scope.Command("install"))
}

// alwaysOnMembers returns the skills of a pack that its settings give to every conversation.
func (p *Plan) alwaysOnMembers(key string, settings manifest.Skill, b *batch) (skills []skillState) {
	names := settings.MembersSetTo(manifest.Always)
	if len(names) == 0 {
		return nil
	}
	contents := p.Store.Contents(key)
	if b.landed[key] {
		contents = store.ContentsOf(key, p.skills[key].Files)
	}
	for _, name := range names {
		s := skillState{name: name, settings: settings.Member(name), err: contents.Err}
		i := slices.IndexFunc(contents.Members, func(m store.Member) bool { return strings.EqualFold(m.Name, name) })
		switch {
		case !b.present[key]:
			s.err = p.notInstalled()
		case s.err != nil:
		case i < 0: // the pack no longer has it
			continue
		default:
			s = p.readMember(s, key, contents.Members[i], b)
		}
		skills = append(skills, s)
	}
	return skills
}

// readMember is read for a pack's skill.
func (p *Plan) readMember(s skillState, key string, member store.Member, b *batch) skillState {
	st := p.Store
	dir := filepath.Join(st.Path(key), member.Dir)
	var files tree.Tree
	if b.landed[key] {
		files = member.Files(p.skills[key].Files)
	} else if files, s.err = st.SkillFileOnly(dir); s.err != nil {
		return s
	}
	f, _ := store.SkillFile(files)
	s.name, s.file, s.has = member.Name, filepath.Join(dir, f.Path), carry.In(files)
	if !b.landed[key] {
		s.has = p.storeHas(dir)
	}
	if s.parsed, s.err = st.Parse(member.Name, files); s.err == nil {
		s.parsed.Body = p.Mirrors.FillPack(key, s.parsed.Body)
	}
	return s
}

func (p *Plan) skillState(name string, b *batch) skillState {
	st := p.Store
	if s := p.skills[name]; b.landed[name] {
		own := s.Declared.Source == "" && s.Locked == nil
		return p.read(skillState{name: name, settings: s.Settings(), own: own}, s.Files)
	}
	s := skillState{name: name, settings: st.Declared.Skills[name].Within(p.Agents, p.Mirror), own: st.Own(name)}
	if s.own || s.settings.Load == manifest.Always || len(s.settings.MembersSetTo(manifest.Always)) > 0 {
		s.settings = p.standing(name)
	}
	if !b.present[name] || manifest.IsPack(name) || !s.own && s.settings.Load != manifest.Always {
		return s
	}
	dir := st.Path(name)
	if st.IsLink(name) {
		dir, s.err = store.Follow(st.Scope, s.settings, dir)
		if s.err != nil {
			return s
		}
	}
	var files tree.Tree
	if st.FS().Exists(filepath.Join(dir, carry.FileName)) {
		files, s.err = st.Files(name, dir)
	} else {
		files, s.err = st.SkillFileOnly(dir)
	}
	if s.err != nil {
		return s
	}
	s = p.read(s, files)
	s.has = p.storeHas(dir)
	return s
}

// storeHas returns the Has of a skill that the change leaves as it is.
func (p *Plan) storeHas(dir string) carry.Has {
	return func(place string) bool { return p.Store.FS().Exists(filepath.Join(dir, place)) }
}

// read parses a skill's files, if it has any and could be always-on.
func (p *Plan) read(s skillState, files tree.Tree) skillState {
	f, ok := store.SkillFile(files)
	if ok && !manifest.IsPack(s.name) && s.settings.Load != manifest.Off && (s.own || s.settings.Load == manifest.Always) {
		s.file, s.has = filepath.Join(p.Store.Path(s.name), f.Path), carry.In(files)
		s.parsed, s.err = p.Store.Parse(s.name, files)
		if layout, ok := carry.LayoutOf(files); ok && s.err == nil {
			s.parsed.Body = layout.Body(s.parsed.Body, ".", s.has)
			s.rewritten = true
		}
	}
	return s
}
