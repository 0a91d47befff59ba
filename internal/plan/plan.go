// Package plan turns what a command wants a scope to hold into one transaction. A command opens
// skills and says how each should be; the store, mirrors, manifest, lock and record follow from that.
package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/metier/metier/internal/agent/mcp"
	"github.com/metier/metier/internal/parallel/progress"
	"github.com/metier/metier/internal/plan/agentconfig"
	"github.com/metier/metier/internal/plan/mirror"
	"github.com/metier/metier/internal/scope"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/scope/txn"
	"github.com/metier/metier/internal/source/cache"
	"github.com/metier/metier/internal/text/confedit"
	"github.com/metier/metier/internal/tree/watch"
	"github.com/metier/metier/internal/tree/worktree"
)

// Intent is what a command is for. Policy and hints go by it, and never by the words in the history.
type Intent int

// The intents. All but Maintain install, so the policy and the scan also judge the locked skills that they open.
const (
	Maintain Intent = iota // work on what the scope has; only new files are judged
	Add                    // take skills from a source that the user names
	Restore                // follow the lock, and never go past it
	Update                 // move the lock to what the sources now hold
)

// Options say where and how a plan is carried out.
type Options struct {
	Scope   scope.Scope
	Intent  Intent
	Verb    string // begins the history's entry, and decides nothing
	Summary string // the whole entry, in place of the verb and the skills' names
	By      string // who asked for the change, for the history; may be empty
	DryRun  bool
	Turns   bool                 // the command turns the switches of the skills that it opens
	Resolve bool                 // the manifest and the lock may hold merge markers
	Notify  func(message string) // hears of waits and rollbacks; may be nil
	Consent Consent
	Allow   []string // the scanner's rules whose findings the user waives

	// Subjects, if set, are the skills that the change is about: nothing lands if one of them is refused.
	Subjects []string

	// Guard, if set, may refuse what the plan brings in, after the scan has passed it.
	Guard func(*Plan) error

	// Request, if set, holds all that build depends on beside the scope's files. Once it has found
	// nothing to do, the same request gets the same report without a plan, until any of them changes.
	Request string

	answers answers
	scanner Scanner // a plan may be built twice, but no files are scanned twice
	preview bool    // nothing may be written, not even to try a link
	copies  bool    // see moveToCopies
}

// Plan is a scope as it should be. Change Agents, Mirror and the skills that Open returns.
type Plan struct {
	Store   *store.Store // the scope as it stands
	Mirrors *mirror.Mirrors
	Agents  []string // the manifest's; nil until they are chosen
	Mirror  manifest.Mode

	ctx     context.Context // of the Run, which the plan does not outlive
	options Options
	canLink bool
	record  store.Record
	skills  map[string]*Skill
	also    []txn.Op
	edits   []confedit.Edit
	notes   []string
	bases   map[string]string // the folders of merge bases, free of links
	whole   bool              // every skill was opened
	declare bool              // write a manifest even if it says nothing

	local    *store.LocalSwitches // see SetLocal
	workTree func() string        // the root of the git work tree that holds the scope, or ""

	declared        manifest.Manifest // the store's, but with the profiles' tables as they should be
	profiles        manifest.LockedProfiles
	refusedProfiles []Outcome

	configs    *agentconfig.Editor    // see Configs
	ownServers map[string]*mcp.Server // those that change; nil removes one
	allServers bool

	releasesNeeds bool // see ReleaseNeeds
	lacksLinks    bool // see needsCopies

	ignoreRules       map[string]worktree.IgnoreRule // by path, as far as git was asked
	overlooksPersonal bool

	workflow, switchesWorkflow bool
	acceptsCommit              bool
}

// Run holds a scope, lets build shape a plan, scans what that brings in, and applies it. The skills that pass land
// together, and the report names the others. After an error nothing has changed. build may be called again.
func Run(ctx context.Context, o Options, build func(*Plan) error) (Report, error) {
	defer progress.Start(ctx, "Checking the skills", 0).End()
	o.answers = answers{}
	o.scanner = NewScanner(cache.Cache{Dir: o.Scope.Env.Cache})
	report, err := run(ctx, o, build)
	if err == nil && !o.DryRun {
		if note := stageCopies(context.WithoutCancel(ctx), o.Scope, report.Copies); note != "" {
			report.Notes = append(report.Notes, note)
		}
	}
	if err == nil {
		err = report.keepConsent(o.Scope)
	}
	if err == nil {
		err = report.keepHooks(ctx, o)
	}
	if err == nil {
		report.keepLocal(ctx, o)
	}
	if err == nil && !o.DryRun {
		report.keepSignatures(o)
	}
	return report, err
}

func run(ctx context.Context, o Options, build func(*Plan) error) (Report, error) {
	area := o.Scope.Area(o.Notify)
	var (
		report Report
		change txn.Change
		err    error
	)
	previewed := o.DryRun || absent(o.Scope.Manifest(), o.Scope.State())
	if previewed {
		// A command that fails or has nothing to do leaves no state folder behind.
		report, change, err = preview(ctx, area, o, build)
		if err != nil || o.DryRun || len(change.Ops) == 0 {
			return report, err
		}
	}
	tx, err := area.Begin(ctx)
	if txn.ReadOnly(err) {
		// Having nothing to do needs no right to write.
		if report, change, failed := preview(ctx, area, o, build); failed == nil && len(change.Ops) == 0 {
			return report, nil
		}
	}
	if err != nil {
		return Report{}, err
	}
	defer tx.Close()
	if err := takeLateEdits(ctx, tx, o); err != nil {
		return Report{}, err
	}
	// The preview stands if links can be made, as it assumed, and no other writer came first.
	if canLink := tx.CanLink(); !previewed || !canLink || !tx.First() || !absent(o.Scope.Manifest(), store.RecordPath(o.Scope)) {
		report, change, err = compute(ctx, o, canLink, build)
	}
	if err == nil {
		report.ID, err = tx.Apply(ctx, change)
	}
	if errors.Is(err, txn.ErrNoLinks) { // an agents' folder lies on another disk than the one that was tried
		report, change, err = compute(ctx, o, false, build)
		if err == nil {
			report.ID, err = tx.Apply(ctx, change)
		}
	}
	return report, err
}

func absent(paths ...string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool {
		_, err := watch.Disk.Lstat(path)
		return err == nil
	})
}

func preview(ctx context.Context, area txn.Area, o Options, build func(*Plan) error) (Report, txn.Change, error) {
	release, err := area.Hold(ctx)
	if err != nil {
		return Report{}, txn.Change{}, err
	}
	defer release()
	o.preview = true
	return compute(ctx, o, true, build)
}

func derive(ctx context.Context, o Options, canLink bool, build func(*Plan) error) (Report, txn.Change, error) {
	open := store.Open
	if o.Resolve {
		open = func(s scope.Scope) (*store.Store, error) { return store.OpenConflicted(ctx, s) }
	}
	st, err := open(o.Scope)
	if err != nil {
		return Report{}, txn.Change{}, err
	}
	if o.preview && st.Recorded.NoLinks {
		canLink = false
	}
	p := newPlan(ctx, o, st, canLink)
	for _, claim := range st.Settings.Withheld {
		p.Notef("the manifest asks to %s; that is ignored until you run %s", claim, o.Scope.Command("policy trust"))
	}
	if err := build(p); err != nil {
		return Report{}, txn.Change{}, err
	}
	if o.copies {
		p.moveToCopies()
	}
	p.holdProfiles()
	p.holdDenials()
	if err := p.admit(); err != nil {
		return Report{}, txn.Change{}, err
	}
	p.checkSupply()
	p.holdNeeds()
	p.withdrawDenied()
	p.noteLocal()
	report, change, err := p.finish()
	if err != nil {
		return Report{}, txn.Change{}, err
	}
	if p.lacksLinks && !o.copies {
		o.copies = true
		return derive(ctx, o, canLink, build)
	}
	if slices.ContainsFunc(report.Skills, p.reachesNoAgent) {
		p.Notef("the %s scope serves no agent; %s adds one", o.Scope.Kind, o.Scope.Command("sync -a AGENT"))
	}
	report.Notes, report.local = p.notes, p.local
	return report, change, nil
}

func newPlan(ctx context.Context, o Options, st *store.Store, canLink bool) *Plan {
	p := &Plan{
		Store: st, Agents: st.Declared.Agents, Mirror: st.Declared.Mirror,
		declared: st.Declared, profiles: st.Profiles,
		ctx: ctx, ignoreRules: map[string]worktree.IgnoreRule{},
		options: o, canLink: canLink, record: st.Recorded.Clone(), skills: map[string]*Skill{},
		bases: map[string]string{}, ownServers: map[string]*mcp.Server{}, workflow: st.Declared.Workflow,
	}
	p.workTree = sync.OnceValue(func() string { return worktree.Root(st.Scope.Root) })
	p.record.NoLinks = !canLink
	p.Mirrors = mirror.Open(st, &p.record, canLink)
	p.Mirrors.Context, p.Mirrors.KeepCopies = ctx, o.Intent == Restore
	return p
}

// reachesNoAgent reports whether a skill is new to a scope whose last agent was dropped, and names none of its own.
func (p *Plan) reachesNoAgent(o Outcome) bool {
	s := p.skills[o.Name]
	return p.Agents != nil && len(p.Agents) == 0 && p.Store.Scope.Mirrored() &&
		(o.Result == Added || o.Result == Created) && s != nil && len(s.Settings().Agents) == 0
}

// ChooseAgents gives the manifest its agents, if it has none yet: those that are served already, else the
// preferred ones, else those detected on this machine, else the default.
func (p *Plan) ChooseAgents(preferred []string) {
	st := p.Store
	if p.Agents != nil || !st.Scope.Mirrored() {
		return
	}
	p.Agents = preferred
	if len(preferred) == 0 {
		for _, a := range st.Scope.Site().Detect(st.Settings.Agents) {
			p.Agents = append(p.Agents, a.Name)
		}
	}
	if len(p.Agents) == 0 || len(st.Recorded.Folders) > 0 {
		p.Agents = mirror.DefaultAgents()
	}
	for _, name := range st.Held() {
		p.Include(name)
	}
}

// All opens every skill that any of the four states knows. Links that mirror none of them are pruned.
func (p *Plan) All() []*Skill {
	p.whole = true
	return p.OpenEach(p.Store.Names())
}

// Include opens a skill that the command is not about, so that consent given to the command does not cover it.
func (p *Plan) Include(name string) {
	if p.skills[name] == nil {
		p.Open(name).bystander = true
	}
}

// Also adds operations that concern no skill of the store. They are dropped if every opened skill is refused.
func (p *Plan) Also(ops ...txn.Op) { p.also = append(p.also, ops...) }

// Edit adds edits to the manifest that concern no skill of the store. They land even if every opened skill is refused.
func (p *Plan) Edit(edits ...confedit.Edit) {
	p.edits, p.declare = append(p.edits, edits...), p.declare || len(edits) > 0
}

// Opened returns the skills that have been opened, in no order.
func (p *Plan) Opened() []*Skill { return slices.Collect(maps.Values(p.skills)) }

// Declare makes the plan write a manifest where there is none.
func (p *Plan) Declare() { p.declare = true }

// Notef tells the user something that concerns no one skill.
func (p *Plan) Notef(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// Intent returns what the plan is made for.
func (p *Plan) Intent() Intent { return p.options.Intent }
