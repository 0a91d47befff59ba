package policy

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope"
	"github.com/metier/metier/internal/source"
	"github.com/metier/metier/internal/text/lazy"
	"github.com/metier/metier/internal/text/slug"
	"github.com/metier/metier/internal/text/textfile"
	"github.com/metier/metier/internal/tree"
)

// KeyDeny is the key of policy.toml that lists the skills that nobody may have.
const KeyDeny = "deny"

// Denial is one rule of a deny list. It is about the skills and packs that fit all that it gives.
type Denial struct {
	Skill  string      `toml:"skill"`  // a name, or a glob over names
	Source string      `toml:"source"` // an address, or a pattern as in sources
	Digest tree.Digest `toml:"digest"`
	Reason string      `toml:"reason"`

	By string `toml:"-"` // whose rule it is, as it follows "denied by"
}

// Denials are the deny rules that hold in one place. They only add up: no scope can lift another's.
type Denials struct {
	Rules []Denial
	// Err says why a list cannot be read. Every skill is then held back, since any may be on it.
	Err error
}

// LoadDenials gathers the rules of every scope that applies, and of the profiles that those follow.
func LoadDenials(env scope.Env) Denials {
	scopes, err := env.Scopes()
	all := Denials{Err: err}
	for _, s := range slices.Backward(scopes) {
		for _, origin := range []func(scope.Scope) ([]Denial, error){denialsOf, profileDenials} {
			rules, err := origin(s)
			all.Rules = append(all.Rules, rules...)
			if all.Err == nil {
				all.Err = err
			}
		}
	}
	return all
}

var mentionsDeny = lazy.Regexp{Expr: `(?im)(^|\r)[\pZ\s\["']*deny[\pZ\s"']*[=:\]]`}

// denialsOf returns the rules in one scope's policy.toml.
func denialsOf(s scope.Scope) ([]Denial, error) {
	data, err := readText(s)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 || !mentionsDeny.Get().Match(textfile.Decode(data)) { // a slip elsewhere in the file then costs no skill
		return nil, nil
	}
	rules, err := ParseDenials(s.Show(Path(s)), data)
	for i, rule := range rules {
		if src, unparsed := source.Parse(rule.Source); unparsed == nil && src.Kind == source.Local {
			rules[i].Source = s.RealFolder(src.Location)
		}
	}
	return rules, err
}

// ParseDenials returns the deny list in the text of a policy.toml. name is that file's, for errors and for Denial.By.
func ParseDenials(name string, data []byte) ([]Denial, error) {
	f, err := parse(name, data)
	return f.denials, err
}

// CheckDenials returns rules as a user wrote them in their plain form, each with by, or what is wrong with one.
func CheckDenials(written []Denial, by string) ([]Denial, error) {
	rules := make([]Denial, len(written))
	for i, d := range written {
		rules[i] = Denial{Skill: strings.TrimSpace(d.Skill), Source: strings.TrimSpace(d.Source), Reason: strings.Join(strings.Fields(d.Reason), " "), By: by}
		if d.Digest != "" {
			rules[i].Digest = tree.Digest("sha256:" + source.BareChecksum(string(d.Digest)))
		}
		if err := rules[i].check(); err != nil {
			return nil, fmt.Errorf("%s, entry %d: %w", KeyDeny, i+1, err)
		}
	}
	return rules, nil
}

func (d Denial) check() error {
	_, badName := path.Match(d.Skill, "")
	place, _ := d.place()
	_, badPlace := path.Match(place, "")
	switch {
	case d.Skill == "" && d.Source == "" && d.Digest == "":
		return problem.With(errors.New("it names no skill, source or digest"), `write at least one, as in { skill = "NAME", reason = "…" }`)
	case badName != nil || strings.Contains(d.Skill, "/"):
		return problem.With(fmt.Errorf("%q is no skill's name", source.Redact(d.Skill)), "write a name or a glob; an address belongs under source")
	case badPlace != nil || strings.Contains(d.Source, "**"):
		return problem.With(fmt.Errorf("%q is no source or pattern", source.Redact(d.Source)),
			"write an address, or its start, such as github.com/acme; * stands for any part of one name")
	case d.Digest != "" && !d.Digest.Valid():
		return problem.With(fmt.Errorf("%q is no digest", d.Digest), "copy all 64 hex digits from the lock, or the revision from `metier show NAME --json`")
	}
	return nil
}

// String returns the rule's conditions and its reason.
func (d Denial) String() string {
	var parts []string
	for _, part := range [][2]string{{"skill", d.Skill}, {"source", source.Redact(d.Source)}, {"digest", string(d.Digest)}} {
		if part[1] != "" {
			parts = append(parts, part[0]+" "+part[1])
		}
	}
	return strings.TrimSuffix(strings.Join(parts, ", ")+": "+d.Reason, ": ")
}

// Identity is what a rule can know a skill or a pack by. Its functions are called only if a rule needs them.
type Identity struct {
	Names   []string
	Title   func() string   // the name that its own files give it, or ""
	Origins []source.Source // each with the path of its folder; a local one is absolute and free of links
	Digests func() []tree.Digest
}

// DeniedError means that a rule is against a skill or a pack. Its text follows the subject's name.
type DeniedError struct{ Rule Denial }

func (e *DeniedError) Error() string {
	if e.Rule.Reason == "" {
		return fmt.Sprintf("is denied by %s (%s)", e.Rule.By, e.Rule)
	}
	return fmt.Sprintf("is denied by %s: %s", e.Rule.By, e.Rule.Reason)
}

// IsDenied reports whether a rule is the cause of an error.
func IsDenied(err error) bool { return errors.As(err, new(*DeniedError)) }

// None reports whether nothing can be denied.
func (ds Denials) None() bool { return len(ds.Rules) == 0 && ds.Err == nil }

// Check returns a *DeniedError for the first rule that fits, or an error of another type while a list cannot be read.
func (ds Denials) Check(id Identity) error {
	if ds.Err != nil {
		return problem.Denied.Mark(fmt.Errorf("is held back while the deny list cannot be read: %w", ds.Err))
	}
	id.Title, id.Digests = sync.OnceValue(id.Title), sync.OnceValue(id.Digests)
	for _, rule := range ds.Rules {
		if rule.fits(id) {
			return problem.Denied.Mark(&DeniedError{rule})
		}
	}
	return nil
}

// fits tries the cheapest condition first.
func (d Denial) fits(id Identity) bool {
	place, named := d.place()
	comesFrom := func(origin source.Source) bool { return below(place, placeOf(origin)) }
	return (d.Source == "" || slices.ContainsFunc(id.Origins, comesFrom)) &&
		id.isCalled(d.Skill) && id.isCalled(named) &&
		(d.Digest == "" || slices.Contains(id.Digests(), d.Digest))
}

// isCalled reports whether a name or a glob means the skill, however either is spelt. "" means any.
func (id Identity) isCalled(pattern string) bool {
	fits := func(name string) bool {
		if name == "" {
			return false
		}
		for _, spelt := range []string{tree.Fold(name), slug.Portable(slug.ID(name, name))} {
			if matched, _ := path.Match(tree.Fold(pattern), spelt); matched { // the pattern has been checked
				return true
			}
		}
		return !strings.ContainsAny(pattern, "*?[") && slug.Portable(slug.ID(pattern, pattern)) == slug.Portable(slug.ID(name, name))
	}
	return pattern == "" || slices.ContainsFunc(id.Names, fits) || fits(id.Title())
}

// place returns the rule's source as a pattern over what placeOf gives, and the skill that it names after an @.
// A ref in it does not count: a tag can be moved, and only a digest tells one version from another.
func (d Denial) place() (pattern, skill string) {
	if d.Source == "" {
		return "", ""
	}
	if src, err := source.Parse(d.Source); err == nil {
		return placeOf(src), src.Skill
	}
	if packages, ok := strings.CutPrefix(strings.ToLower(d.Source), npmPlace+":"); ok {
		return path.Join(npmPlace, packages), ""
	}
	return patternPlace(d.Source), ""
}

// npmPlace stands for the host of a package, whichever registry serves it.
const npmPlace = "npm"

// placeOf is source.Place with the path of the folder, and for sources on this machine too.
func placeOf(src source.Source) string {
	place := src.Place()
	switch src.Kind {
	case source.Builtin:
		place = string(source.Builtin)
	case source.NPM:
		place = path.Join(npmPlace, src.Package())
	case source.Local:
		place = path.Join("/", filepath.ToSlash(src.Location))
	}
	return strings.ToLower(path.Join(place, src.Path))
}
