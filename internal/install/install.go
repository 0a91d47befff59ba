package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/policy"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/source"
	"github.com/metier/metier/internal/source/httpclient"
	"github.com/metier/metier/internal/tree"
)

// Install says how to follow the lock.
type Install struct {
	Frozen  bool // fail rather than change the lock
	Resolve bool // rebuild a manifest and a lock that hold merge markers

	OnConflict OnConflict

	// Approve is as in an Add, for the needs of a skill that is declared and not yet locked.
	Approve func([]Gain) error
}

// Install makes the store and the mirrors what the manifest and the lock say. It locks what is
// declared and not yet locked, and removes what is no longer declared.
func (in Installer) Install(ctx context.Context, req Install) (plan.Report, error) {
	d := downloader{Installer: in, fromCache: true}
	defer d.close()
	report, err := d.install(ctx, req, nil, nil)
	unread, ok := errors.AsType[*unreadError](err)
	if !ok {
		return report, err
	}
	given, err := d.followProfiles(ctx, unread.st, unreadProfiles(unread.st))
	if err != nil {
		return plan.Report{}, err
	}
	return d.install(ctx, req, unread.st, given)
}

// unreadError ends a plan of install, since a profile must be read first: its policy is to hold for the whole plan.
type unreadError struct{ st *store.Store }

func (*unreadError) Error() string {
	return "the lock does not hold the profiles that the manifest asks for"
}

// install runs Install's plan. If profiles had to be read, st is the scope as it stood then, and given is what they give.
func (d *downloader) install(ctx context.Context, req Install, st *store.Store, given []*Download) (plan.Report, error) {
	options := d.installing(plan.Restore, "install")
	options.Resolve = req.Resolve
	if !req.Resolve && len(d.Allow) == 0 && st == nil {
		options.Request = fmt.Sprint(req.Frozen, req.OnConflict, " ", d.Version)
	}
	return d.runWith(ctx, options, func(p *plan.Plan) error {
		if err := checkInUse(p.Store); err != nil {
			return err
		}
		if req.Frozen {
			p.AcceptCommit()
			if err := checkLock(p.Store); err != nil {
				return err
			}
		}
		if st == nil && len(unreadProfiles(p.Store)) > 0 {
			return &unreadError{p.Store}
		}
		if err := d.landProfiles(st, p); err != nil {
			return err
		}
		b, followed := d.bringer(p, req.Approve), map[string]bool{}
		for _, dl := range given {
			s := p.Open(dl.Name)
			s.Refuse(d.update(ctx, st, p, s, dl, Update{OnConflict: req.OnConflict}))
			if dl.Files != nil && !s.New() && !s.Stopped() {
				noteGains(s, gainOver(st, s.Name, s.Stored(), dl.Locked(), dl.move.files))
			}
			b.reserve(s)
			followed[s.Name] = true
		}
		var downloads []*Download
		for _, s := range p.All() {
			if followed[s.Name] {
				continue
			}
			if req.Resolve {
				if err := takeSide(p, s); err != nil && req.OnConflict != Force {
					s.Complain(err)
					continue
				}
			}
			if dl := restore(ctx, p, s, req.OnConflict); dl != nil {
				downloads = append(downloads, dl)
				p.DoNotCache()
			}
		}
		if err := d.get(ctx, p.Store, downloads); err != nil {
			return err
		}
		for i, dl := range downloads {
			downloads[i] = nil // the skill takes over what it needs, and the rest is large
			if dl.decision != "" {
				p.Notef("%s", dl.decision)
			}
			s := p.Open(dl.Name)
			s.Refuse(d.arrive(ctx, p, s, dl, req))
			if !req.Frozen && s.Locked != nil && !manifest.SameEntry(s.Locked, p.Store.Locked[s.Name]) && p.Store.Rivals.Get(s.Name).Source == "" {
				b.pushDownload(ctx, s, dl) // what the lock held already came with its needs
			}
		}
		d.trim()
		err := b.run(ctx)
		d.mendNotices(ctx, p)
		return cmp.Or(d.alarm, err)
	})
}

func checkInUse(st *store.Store) error {
	if st.ManifestFile.Exists() || len(st.Names()) > 0 {
		return nil
	}
	next := st.Scope.Command("add SOURCE") + " installs a first skill"
	if st.Scope.Shared() {
		next += "; for your global skills, pass -g"
	}
	return problem.With(fmt.Errorf("there is no %s", st.Scope.Manifest()), next)
}

// checkLock fails if following the manifest would change the lock.
func checkLock(st *store.Store) error {
	var errs []error
	for _, name := range st.Names() {
		if why := lockFault(st, name); why != "" {
			errs = append(errs, fmt.Errorf("%s: %s", name, why))
		}
	}
	for _, pr := range unreadProfiles(st) {
		errs = append(errs, fmt.Errorf("%s: %s", pr.Name, pr.lockFault(st)))
	}
	if len(errs) == 0 {
		return nil
	}
	return problem.With(fmt.Errorf("%s is out of date:\n%w", st.Scope.Show(st.Scope.Lock()), errors.Join(errs...)),
		"run "+st.Scope.Command("install")+" without --frozen, and commit the lock")
}

// lockFault says how a skill's lock entry disagrees with the manifest, or returns "".
func lockFault(st *store.Store, name string) string {
	declared := st.Declared.Skills[name]
	switch locked, ok := st.Locked.Lookup(name); {
	case declared.Source == "" && ok:
		return "it is locked, but the manifest gives it no source"
	case declared.Source != "" && !ok:
		return "it is in the manifest, but not in the lock"
	case ok && !locked.Satisfies(declared):
		return "the manifest asks for another source, path, ref, checksum or choice of files than the lock holds"
	}
	return ""
}

// takeSide chooses between the entries of a conflicted lock: the one that fits the manifest, then the one that is on disk, then ours.
// It fails where git has mixed the committed files of two versions.
func takeSide(p *plan.Plan, s *plan.Skill) error {
	theirs, ok := p.Store.Rivals.Lookup(s.Name)
	switch {
	case !ok || !theirs.Satisfies(s.Declared):
	case s.Locked == nil || !s.Locked.Satisfies(s.Declared), s.Files.Is(theirs.Expected()) && !s.Files.Is(s.Locked.Expected()):
		s.TakeRival()
	case s.Locked.Expected() == theirs.Expected():
	case p.Store.Declared.Vendor && !untouched(p, s):
		return problem.With(errors.New("the two sides of the merge lock different versions, and its files match neither"),
			"the lock now has our side, and "+p.Store.Scope.Command("install --force")+" installs that")
	default:
		s.Notef("the two sides of the merge lock different versions; kept ours")
	}
	return nil
}

// restore settles a skill from what is at hand, or returns what must be downloaded for it.
func restore(ctx context.Context, p *plan.Plan, s *plan.Skill, how OnConflict) *Download {
	switch {
	case p.Store.Own(s.Name):
		s.Locked = nil
	case s.Declared.Source == "":
		s.Refuse(drop(p, s, how))
	case s.Declared.Link:
		s.Refuse(relink(p, s))
	case s.Stuck != nil, s.LockDenied() && s.Locked.Satisfies(s.Declared):
	case s.Locked == nil || !s.Locked.Satisfies(s.Declared):
		if dl := movedHostDownload(s.Name, s.Declared, p.Store.Locked.Get(s.Name)); dl != nil {
			return dl
		}
		return latestDownload(s.Name, s.Declared, p.Store.Locked.Get(s.Name))
	default:
		pristine := atHand(ctx, p, s)
		if pristine == nil || policy.SignerOf(p.Store.Scope.Env, *s.Locked) != s.Locked.Signer {
			dl := lockedDownload(s.Name, *s.Locked)
			dl.spare = pristine
			return dl
		}
		s.Refuse(land(ctx, p, s, mergeBase(p, s), pristine, how))
	}
	return nil
}

// atHand returns the locked files of a skill from the store or the merge base, or nil.
func atHand(ctx context.Context, p *plan.Plan, s *plan.Skill) tree.Tree {
	for _, files := range []tree.Tree{s.Files, s.Stored()} {
		if pristine := p.Store.Pristine(ctx, s.Name, files, s.Locked.Expected()); pristine != nil {
			return pristine
		}
	}
	if base := s.Base(); base != nil && base.Digest() == s.Locked.Expected() {
		return base
	}
	return nil
}

// arrive lands a download.
func (d *downloader) arrive(ctx context.Context, p *plan.Plan, s *plan.Skill, dl *Download, req Install) error {
	switch {
	case dl.Err != nil && dl.spare != nil && !errors.As(dl.Err, new(badSignature)):
		s.Notef("its signature could not be checked, so it is not verified: %s", source.Redact(dl.Err.Error()))
		return land(ctx, p, s, mergeBase(p, s), dl.spare, req.OnConflict)
	case dl.Err != nil:
		return dl.Err
	case !dl.exact:
	case dl.Locked().Digest == s.Locked.Digest:
		if err := confirmSigner(p, s, dl.Locked()); err != nil {
			return err
		}
		files, err := patched(ctx, p, s.Name, *s.Locked, dl.Files)
		if err != nil {
			return err
		}
		if err := land(ctx, p, s, mergeBase(p, s), files, req.OnConflict); err != nil {
			s.Complain(err) // the lock stands, so agents still get the files that were kept
		}
		return nil
	case immutable(s.Locked.Kind):
		d.alarm = cmp.Or(d.alarm, alarm(fmt.Errorf("%s: %w", s.Name, mismatch(p, s, dl))))
		return nil
	case s.Locked.Kind == source.Builtin && s.Files != nil:
		s.Complain(mismatch(p, s, dl)) // agents still get the files that are there
		return nil
	case req.Frozen, s.Locked.Kind == source.Builtin: // else teammates' binaries would take turns at rewriting the lock
		return mismatch(p, s, dl)
	default:
		s.Notef("%s no longer has the locked version, so the present one is locked", s.Locked.Source)
	}
	noteGain(p, s, dl.Locked(), dl.Files)
	dl.noteWarnings(s)
	return dl.orExtra(d.advance(ctx, p, s, dl.Locked(), dl.Files, req.OnConflict))
}

// immutable reports whether what a lock names in a source of this kind can never change.
func immutable(kind source.Kind) bool { return kind == source.Git || kind.Artifacts() }

func mismatch(p *plan.Plan, s *plan.Skill, dl *Download) error {
	if s.Locked.Kind == source.Builtin {
		return otherMetier(p.Store, s.Name, *s.Locked, dl.Locked())
	}
	both := fmt.Sprintf("the lock has %s, but %s gives %s", s.Locked.Digest, s.Locked.Source, dl.Locked().Digest)
	if immutable(s.Locked.Kind) {
		return problem.With(fmt.Errorf("%w: %s", httpclient.ErrChecksum, both),
			"the lock was changed by hand, or the source was tampered with; find out which, then add the skill again")
	}
	return problem.With(errors.New("checksum mismatch: "+both), "run "+p.Store.Scope.Command("install")+" without --frozen to lock what is there now")
}

// drop removes a skill that is no longer declared, unless the user has edited it.
func drop(p *plan.Plan, s *plan.Skill, how OnConflict) error {
	linked := s.Locked != nil && s.Locked.Digest == ""
	if s.Stuck != nil && !linked {
		return s.Stuck
	}
	if untouched(p, s) || how == Force {
		noteLosses(p, s)
		s.Remove()
		return nil
	}
	what := "its files"
	if base := s.Base(); base != nil {
		what = brief(editsOf(base, s.Files.Edited(base)))
	}
	return problem.With(fmt.Errorf("it is no longer in the manifest, but you have edited %s", what),
		fmt.Sprintf("run %s, or keep it as your own with a line %s in the manifest", p.Store.Scope.Command("remove "+s.Name), manifest.Header(s.Name)))
}
