package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/text/confedit"
	"github.com/metier/metier/internal/text/slug"
	"github.com/metier/metier/internal/tree"
)

// Switch is the lines of a table that say when a skill loads. For a pack's skill they are the whole table.
type Switch struct {
	Load    Load  `toml:"load"`    // "": listed, or as its pack
	Enabled *bool `toml:"enabled"` // false switches it off, and keeps Load for when it is on again
}

// Off reports whether the switch turns its skill off.
func (w Switch) Off() bool { return w.Enabled != nil && !*w.Enabled || w.Load == Off }

// Turned returns the switch set to a mode, or for "" on again as it was. inherited is the mode that needs no line.
func (w Switch) Turned(to, inherited Load) Switch {
	switch {
	case to == Off && w.Off():
		return w
	case to == Off && w.Load != "":
		return Switch{Load: w.Load, Enabled: new(false)}
	case to == inherited, to == "" && w.Load == Off:
		return Switch{}
	}
	return Switch{Load: cmp.Or(to, w.Load)}
}

// Turned returns a skill's table with its switch turned as [Switch.Turned] does.
func (s Skill) Turned(to Load) Skill {
	w := Switch{s.Load, s.Enabled}.Turned(to, Listed)
	s.Load, s.Enabled = w.Load, w.Enabled
	return s
}

// SwitchOf returns what a pack's table says of one of its skills alone.
func (s Skill) SwitchOf(member string) Switch { return s.Members[Spelling(s.Members, member)] }

// Member returns a pack's settings as they hold for one of its skills. A pack that is off has no skill on.
func (s Skill) Member(name string) Skill {
	own := s.SwitchOf(name)
	s.Members = nil
	if s.Disabled() || own.Off() {
		s.Load = Off
	} else {
		s.Load = cmp.Or(own.Load, s.Load)
	}
	return s
}

// MemberTurned returns a pack's table with the switch of one of its skills turned as [Switch.Turned] does.
func (s Skill) MemberTurned(name string, to Load) Skill {
	key, members := Spelling(s.Members, name), map[string]Switch{}
	maps.Copy(members, s.Members)
	inherited := Listed
	if s.Load == OnDemand {
		inherited = OnDemand
	}
	members[key] = members[key].Turned(to, inherited)
	if members[key] == (Switch{}) {
		delete(members, key)
	}
	s.Members = members
	return s
}

// MembersSetTo returns, sorted, the skills of a pack that have a mode by their own switches.
func (s Skill) MembersSetTo(mode Load) (names []string) {
	for name, own := range s.Members {
		if own.Load == mode && s.Member(name).Load == mode {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// HasOnDemand reports whether a skill, or a pack or any skill of it, loads on demand.
func (s Skill) HasOnDemand() bool {
	return !s.Disabled() && (s.Load == OnDemand || len(s.MembersSetTo(OnDemand)) > 0)
}

func (s Skill) checkMembers() error {
	if len(s.Members) == 0 {
		return nil
	}
	spelled := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(s.Members)) {
		if other, twice := spelled[tree.Fold(name)]; twice {
			return problem.With(fmt.Errorf("its skills %q and %q are one name", other, name), "keep one table for both")
		}
		spelled[tree.Fold(name)] = name
		if err := slug.Check(name); err != nil {
			return err
		}
		if err := oneOf("load mode", s.Members[name].Load, Listed, OnDemand, Always, Off); err != nil {
			return fmt.Errorf("its skill %s: %w", name, err)
		}
	}
	return nil
}

// memberChanges is Changes for the tables of a pack's skills.
func memberChanges(key string, from, to map[string]Switch) (edits []confedit.Edit) {
	for _, name := range Union(slices.Sorted(maps.Keys(from)), slices.Sorted(maps.Keys(to))) {
		table := Table(key, "skills", name)
		if now, stays := to[name]; stays {
			edits = append(edits, lineChanges(table, from[name].settings(), now.settings())...)
		} else {
			edits = append(edits, confedit.Delete(table...))
		}
	}
	return edits
}

func (w Switch) settings() []setting {
	return []setting{enabledSetting(w.Enabled), textSetting("load", w.Load)}
}

func enabledSetting(enabled *bool) setting {
	return setting{"enabled", confedit.Bool(enabled != nil && *enabled), enabled != nil}
}
