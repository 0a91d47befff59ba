package install

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/tree"
)

// Pending is a Standing with, for a changed skill, what its update would do. Error and Next then
// say why the update would be refused.
type Pending struct {
	Standing
	Revision  string            `json:"revision,omitempty"` // of the step from Locked to Latest and of the user's edits, for Update.Expect
	Files     []tree.Difference `json:"files,omitempty"`
	Diff      string            `json:"diff,omitempty"`      // as in a Delta
	Gains     []string          `json:"gains,omitempty"`     // as a Gain's Powers
	Conflicts []string          `json:"conflicts,omitempty"` // the files whose edits cannot be merged
	Notes     []string          `json:"notes,omitempty"`

	asked *asked // nil unless it has a Revision
}

// GainsServer reports whether the update brings an MCP server, which needs a consent of its own.
func (u Pending) GainsServer() bool {
	return slices.ContainsFunc(u.Gains, func(power string) bool { return strings.HasPrefix(power, serverPower) })
}

// StaleError means that an update is no longer the one that was expected.
type StaleError struct {
	Name     string
	Revision string // the current one
	Edits    bool   // it is the user's side that has changed
}

func (e *StaleError) Error() string {
	if e.Edits {
		return "your edits to " + e.Name + " have changed since they were shown"
	}
	return "the update of " + e.Name + " has changed since it was shown"
}

// stepRevision names a step between two versions by all that sameFiles compares. A commit that
// leaves the skill alone does not change it.
func stepRevision(from, to manifest.Locked) string {
	h := sha256.New()
	for _, l := range []manifest.Locked{from, to} {
		fmt.Fprintf(h, "%q %q %q %q %q %q\n", l.Digest, l.SHA256, l.URL, l.Signer, l.Signature, l.Executables)
	}
	return fmt.Sprintf("sha256:%x", h.Sum(nil))
}

// Pending is Outdated, Diff and a dry run of Update for all skills, from one answer of each source,
// so that they agree. It changes nothing in the scope. A scope that is not in use has none.
// What a profile changes is one update, under its key.
func (in Installer) Pending(ctx context.Context) ([]Pending, error) {
	in.DryRun = true
	st, err := in.readStore(ctx)
	if err != nil {
		return nil, err
	}
	names, err := updatable(st, nil)
	if err != nil || len(names) == 0 {
		return nil, err
	}
	d := downloader{Installer: in, discover: true, beyond: true}
	defer d.close()
	downloads, err := d.latest(ctx, st, names)
	if err != nil {
		return nil, err
	}
	standings := d.standings(ctx, st, downloads)
	standings = slices.DeleteFunc(standings, func(s Standing) bool { return s.Profile != "" && s.State != Current && s.State != Unknown })
	all, changed := make([]Pending, len(standings)), map[string]*Pending{}
	for i, s := range standings {
		all[i].Standing = s
		if s.State == Changed {
			changed[s.Name] = &all[i]
		}
	}
	if len(changed) == 0 {
		return all, nil
	}
	var partOf map[string]*Pending
	report, err := d.runWith(ctx, d.installing(plan.Update, "update"), func(p *plan.Plan) (err error) {
		b := d.bringer(p, in.unshown)
		if partOf, err = d.previewProfiles(ctx, st, p, b, downloads, changed); err != nil {
			return err
		}
		for _, dl := range downloads {
			if u := changed[dl.Name]; u != nil {
				s := p.Open(dl.Name)
				s.Refuse(d.previewUpdate(ctx, st, p, s, dl, u))
				b.pushDownload(ctx, s, dl)
			}
		}
		err = b.run(ctx)
		for name := range changed {
			if manifest.IsProfile(name) {
				continue
			}
			s := p.Open(name)
			if coming := slices.DeleteFunc(slices.Clone(s.Needs()), func(need string) bool { return st.Has(need) || !b.inScope(need) }); len(coming) > 0 {
				changed[name].bringsAlong("it brings along " + strings.Join(coming, ", "))
			}
		}
		return cmp.Or(d.alarm, err)
	})
	if err != nil {
		return nil, err
	}
	for _, o := range report.Skills {
		if u := partOf[o.Name]; u != nil {
			u.takeOutcome(o)
		} else if u := changed[o.Name]; u != nil {
			in.takeOwnOutcome(u, o)
		}
	}
	return all, nil
}

// takeOwnOutcome fills in, from a dry run, what an update would report and why it would be refused.
func (in Installer) takeOwnOutcome(u *Pending, o plan.Outcome) {
	u.Notes = append(u.Notes, o.Notes...)
	u.Error, u.Next = cmp.Or(u.Error, o.Error), cmp.Or(u.Next, in.nextAfter(o))
	if clash, ok := errors.AsType[*clashError](o.Err); ok {
		u.Conflicts = clash.files
	}
}

// nextAfter returns the next step after a refused update for someone who has run no command, and so can repeat none.
func (in Installer) nextAfter(o plan.Outcome) string {
	if blocked, ok := errors.AsType[*plan.BlockedError](o.Err); ok {
		return "read it, and if you trust it, run " + in.Scope.Command("update "+o.Name+" "+plan.AllowFlags(blocked.Findings))
	}
	return o.Next
}

// Tally counts the answers of a check.
type Tally struct {
	Current, Changed int
	Unknown          int // their sources could not be asked
	Answered         int // all others that have a source
}

// TallyOf counts some answers.
func TallyOf(answers []Pending) (t Tally) {
	for _, u := range answers {
		switch u.State {
		case Unknown:
			t.Unknown++
			continue
		case Added:
			continue
		case Current:
			t.Current++
		case Changed:
			t.Changed++
		}
		t.Answered++
	}
	return t
}

// unshown refuses what a need would gain: a Pending update shows neither another source nor another skill's powers.
func (in Installer) unshown([]Gain) error {
	return problem.With(errors.New("that can be approved only in a terminal"), "run "+in.Scope.Command("update"))
}

// previewUpdate describes a skill's update in u, and plans it.
func (d *downloader) previewUpdate(ctx context.Context, st *store.Store, p *plan.Plan, s *plan.Skill, dl *Download, u *Pending) error {
	if err := checkUnmoved(st, p, s); err != nil {
		return err
	}
	delta := d.delta(ctx, p, s, dl)
	if delta.Error != "" {
		// Where history was rewritten the locked files may be lost. What stands in the store is then compared.
		if s.Locked == nil || s.Files == nil {
			u.Error, u.Next = delta.Error, delta.Next
			return nil
		}
		delta = compare(ctx, s.Name, store.Proper(s.Files), dl.Files)
		if delta.Error != "" {
			return errors.New(delta.Error)
		}
	}
	present, _ := st.Files(dl.Name, st.Path(dl.Name)) // a skill that is missing declares no server
	u.Gains = gainOver(st, dl.Name, present, dl.Locked(), dl.Files)
	u.remember(p, &asked{step: stepRevision(st.Locked.Get(dl.Name), dl.Locked()), scope: st.Scope}, dl)
	u.Files, u.Diff = delta.Files, delta.Diff
	return d.update(ctx, st, p, s, dl, Update{Names: []string{dl.Name}})
}

// StillPending returns earlier answers of Pending without those that the lock has left behind, and
// with those that it has caught up with as current. Where a skill's edits or settings have changed, its update is
// judged again. It asks no source.
func (in Installer) StillPending(ctx context.Context, answers []Pending) ([]Pending, error) {
	if len(answers) == 0 {
		return nil, nil
	}
	st, err := in.readStore(ctx)
	if err != nil {
		return nil, err
	}
	var still []Pending
	for _, u := range answers {
		switch now := versionIn(st, u.Name); {
		case now == u.Locked:
			still = append(still, u)
		case now == u.Latest && now.Digest != "":
			s := u.Standing
			s.State, s.Locked, s.Current, s.Error, s.Next = Current, now, s.Wanted, "", ""
			if s.NewestRef != "" {
				s.State = Behind
			}
			still = append(still, Pending{Standing: s})
		}
	}
	return still, in.judgeAgain(ctx, still)
}

// ReviewedUpdate returns the request for a skill's Pending update, from someone who has read it. Its Revision is
// their consent to the powers that it showed, so without one a skill that gains any is refused.
func ReviewedUpdate(name, revision string, onConflict OnConflict) Update {
	approve := func([]Gain) error {
		if revision == "" {
			return problem.With(errors.New("the request names no revision"), "check for updates, read this one, and send its revision")
		}
		return nil
	}
	return Update{Names: []string{name}, OnConflict: onConflict, Expect: revision, Approve: approve}
}
