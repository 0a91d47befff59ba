// Package migrate moves into a scope the skills that people and other tools put beside it. A reader for each
// tool says where its skills lie and where they came from; the rest is the same for all of them.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/metier/metier/internal/agent"
	"github.com/metier/metier/internal/install"
	"github.com/metier/metier/internal/pack/enable"
	"github.com/metier/metier/internal/parallel/progress"
	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/run/toolgen"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/scope/txn"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/internal/tree/watch"
)

// Import takes over the skills in agents' folders and other tools' stores, and Claude Code's plugins, as one change.
// What stood in agents' folders gives way to mirrors; the tools' own files stay, and a note says which can go.
// Sources are asked before the scope is locked.
func Import(ctx context.Context, in install.Installer) (plan.Report, error) {
	defer progress.Start(ctx, "Importing", 0).End()
	if !in.Scope.Mirrored() {
		return plan.Report{}, problem.With(fmt.Errorf("no agent or tool keeps skills for a %s", in.Scope.Kind), "import into a project, or with -g")
	}
	sources, err := in.Sources(ctx)
	if err != nil {
		return plan.Report{}, err
	}
	defer sources.Close()
	found, err := find(ctx, sources)
	if err != nil {
		return plan.Report{}, err
	}
	arrivals := found.arrivals()
	if err := found.unsourcePrivate(ctx, arrivals); err != nil {
		return plan.Report{}, err
	}
	plugins := found.plugins(ctx, sources)
	if err := trace(ctx, sources, slices.Concat(arrivals, plugins.arrivals())); err != nil {
		return plan.Report{}, err
	}
	var agents []string
	if len(plugins) > 0 {
		agents = []string{agent.PluginHost}
	}
	for _, a := range arrivals {
		agents = manifest.Union(agents, a.agents())
	}
	options := plan.Options{Scope: in.Scope, Verb: "import", Allow: in.Allow, DryRun: in.DryRun, Notify: in.Notify}
	options.Consent.Waive, options.Guard = in.Consent.Waive, enable.CheckClashes
	var tools []string
	report, err := plan.Run(ctx, options, func(p *plan.Plan) (err error) {
		if err := found.importPolicy(p); err != nil {
			return err
		}
		for _, note := range found.notes {
			p.Notef("%s", note)
		}
		tools, err = toolgen.Import(p)
		if err != nil || len(arrivals)+len(plugins) == 0 {
			return err
		}
		if p.Agents == nil {
			p.ChooseAgents(nil)
			p.Agents = manifest.Union(p.Agents, agents)
		}
		open(p, arrivals)
		for _, a := range arrivals {
			m := move{arrival: a, sources: sources, plan: p, skill: p.Open(a.name)}
			m.skill.Refuse(m.build(ctx))
		}
		plugins.build(ctx, sources, p)
		return ctx.Err()
	})
	if len(report.Changes) > 0 {
		report.Notes = append(report.Notes, tools...)
	}
	if err == nil {
		report.Notes = append(report.Notes, found.leftovers(arrivals, report)...)
		report.Notes = append(report.Notes, plugins.leftovers(report)...)
	}
	return report, err
}

// open opens the skills of all arrivals together, so that the disk and git are not asked for each in turn.
func open(p *plan.Plan, arrivals []*arrival) {
	names, candidates := make([]string, len(arrivals)), map[string][]tree.Tree{}
	for i, a := range arrivals {
		names[i] = a.name
		for _, f := range a.live {
			candidates[a.name] = append(candidates[a.name], f.files)
		}
	}
	p.OpenEach(names)
	p.LoadPrivacy(candidates)
}

// move is one arrival as it is planned.
type move struct {
	*arrival
	sources *install.Sources
	plan    *plan.Plan
	skill   *plan.Skill
}

func (m move) show(path string) string { return m.plan.Store.Scope.Show(path) }

func (m move) build(ctx context.Context) error {
	s := m.skill
	switch {
	case m.err != nil:
		return m.err
	case s.Stuck != nil:
		return s.Stuck
	case !s.New():
		return m.join()
	case m.known:
		return problem.With(errors.New("another command changed it meanwhile"), "run the import again")
	}
	for _, note := range m.notes {
		s.Notef("%s", note)
	}
	if err := m.importInactive(); err != nil || len(m.live) == 0 && m.upstream == nil {
		return err
	}
	s.Result = plan.Imported
	if err := m.take(ctx); err != nil {
		return err
	}
	unnamed, err := m.unnamed()
	if err != nil {
		return err
	}
	if !unnamed && slices.ContainsFunc(m.live, func(f *folder) bool { return f.pinned }) {
		s.Declared.Pinned = true
	}
	if m.disabled() {
		if unnamed {
			return problem.With(errors.New("skillshare has it disabled, and a skill that git ignores cannot be switched off"),
				"stop ignoring its folder, or move that out of skillshare's store")
		}
		s.Declared.Load = manifest.Off
		s.Notef("it is switched off, as it was in skillshare; %s switches it on", m.plan.Store.Scope.Command("enable "+s.Name))
	}
	for _, f := range m.live {
		f.taken = true
	}
	return m.replace()
}

// take gives a new skill its files, and its source if it has one.
func (m move) take(ctx context.Context) error {
	s := m.skill
	chosen, err := m.choose()
	switch {
	case err != nil:
		return err
	case m.upstream != nil:
		var files tree.Tree
		if chosen != nil {
			s.Had, files = chosen.files, m.origin.restore(chosen.files, m.upstream.Shipped)
		}
		edits, err := m.sources.Lock(ctx, m.plan, s, m.upstream, files)
		if err != nil {
			return err
		}
		if len(edits) > 0 {
			s.Notef("kept as your edits: %s; %s keeps them for every clone", tree.Describe(edits), m.plan.Store.Scope.Command("diff "+s.Name+" --save"))
		}
		return nil
	case chosen.authored:
		s.Notef("it stays linked to %s", m.show(chosen.real))
		err := m.sources.Link(m.plan, s, chosen.real)
		s.Had = s.Files
		return err
	}
	if !m.foreign {
		s.Files, s.Had = chosen.files, chosen.files
		return nil
	}
	files, note, err := s.Unvouched(chosen.files, nil, store.Unreviewed)
	if err != nil {
		return err
	}
	s.Files, s.Had = files, files
	if note != "" {
		s.Notef("%s", note)
	}
	return nil
}

// choose returns the folder whose files the store gets, or nil if there is none.
// An untouched copy gives way to an edited one; between two that were edited, only the user can choose.
func (m move) choose() (*folder, error) {
	var chosen *folder
	for _, f := range m.live {
		switch {
		case f.standIn:
		case chosen == nil, m.pristine(chosen) && !m.pristine(f):
			chosen = f
		case m.pristine(f):
		case !same(chosen.files, f.files):
			return nil, m.differ(chosen.path, chosen.files, f)
		case f.authored:
			chosen = f
		}
	}
	return chosen, nil
}

func (m move) pristine(f *folder) bool {
	return m.upstream != nil && same(m.origin.restore(f.files, m.upstream.Shipped), m.upstream.Shipped)
}

func same(a, b tree.Tree) bool { return a.Tidy().Digest() == b.Tidy().Digest() }

func (m move) differ(path string, files tree.Tree, other *folder) error {
	return problem.With(
		fmt.Errorf("%s and %s are different skills with one name: %s", m.show(path), m.show(other.path), tree.Describe(tree.Diff(files.Tidy(), other.files.Tidy()))),
		"copy the one that you want over the other, or rename a folder to keep both; then run "+m.plan.Store.Scope.Command("import"))
}

// join deals with a name that the scope has already. Copies in agents' folders become mirrors if they
// hold nothing that the store lacks. Other tools' stores are not read into it again.
func (m move) join() error {
	s := m.skill
	holds := func(f *folder) bool {
		return f.standIn || slices.ContainsFunc([]tree.Tree{s.Files, s.Base()}, func(have tree.Tree) bool {
			return have != nil && same(m.origin.restore(f.files, have), have)
		})
	}
	for _, f := range slices.Concat(m.live, m.inactive) {
		f.taken = holds(f) || m.keptInactive(f)
		switch {
		case f.taken, f.inactivePath != "" && watch.Disk.Exists(m.plan.Store.Scope.Data(f.inactivePath)):
		case f.agent == "":
			s.Notef("the scope has a skill of this name, so %s, which differs, was left alone", m.show(f.path))
		case s.Files == nil:
			return problem.With(fmt.Errorf("it is declared but not in the store, so %s cannot be compared with it", m.show(f.path)),
				"run "+m.plan.Store.Scope.Command("install")+" first")
		default:
			return m.differ(m.plan.Store.Path(s.Name), s.Files, f)
		}
	}
	if s.Files == nil {
		return nil
	}
	return m.replace()
}

// keptInactive reports whether the scope has a folder's very files as a draft or an archived version.
func (m move) keptInactive(f *folder) bool {
	if f.inactivePath == "" {
		return false
	}
	_, kept, err := m.plan.Store.Look(m.plan.Store.Scope.Data(f.inactivePath))
	return err == nil && same(kept.Files, f.files)
}

// replace lets mirrors take the place of what stands in agents' folders, and sees that those agents keep the skill.
func (m move) replace() error {
	for _, f := range m.live {
		if f.agent != "" {
			if err := m.plan.Mirrors.Adopt(m.name, f.path, f.was); err != nil {
				return err
			}
		}
	}
	unnamed, err := m.unnamed()
	switch agents := m.agents(); {
	case err != nil || len(agents) == 0:
	case unnamed: // it can have no list of its own
		install.GiveAll(m.plan, agents)
	default:
		install.Give(m.plan, m.skill, agents)
	}
	return err
}

// unnamed reports whether the skill must have no table in the manifest, since git ignores it.
func (m move) unnamed() (bool, error) {
	if m.skill.Declared.Source != "" {
		return false, nil
	}
	return m.plan.Private(m.name)
}

// importInactive copies in the drafts and archived versions, and takes their copies away from the agents.
func (m move) importInactive() error {
	st := m.plan.Store
	for _, f := range m.inactive {
		path, err := st.Area.Resolve(st.Scope.Data(f.inactivePath))
		if err != nil {
			return err
		}
		was, err := txn.Look(path)
		if err != nil {
			return err
		}
		switch {
		case was.Kind == txn.KindNone:
			m.skill.Also(txn.Op{Path: path, Now: txn.Dir(f.files)})
			m.skill.Result = plan.Imported
			m.skill.Notef("%s is now in %s, where no agent sees it", m.show(f.path), m.show(path))
		case !same(was.Files, f.files):
			m.skill.Notef("%s is taken, so %s, which differs, was left alone", m.show(path), m.show(f.path))
			continue
		}
		f.taken = true
		for _, shown := range f.shown {
			m.skill.Also(txn.Op{Path: shown.path, Was: shown.was})
		}
	}
	return nil
}
