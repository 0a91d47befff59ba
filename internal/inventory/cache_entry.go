package inventory

import (
	"encoding/binary"
	"strconv"

	"github.com/metier/metier/internal/text/fields"
	"github.com/metier/metier/internal/tree/watch"
)

// cacheEntry is the part of a Skill that comes from its SKILL.md, as fields. The first is its parseInputs.
type cacheEntry string

// parseInputs is all that parsing a skill depends on, beside its ID.
func (s *Skill) parseInputs(stamp watch.Stamp) (inputs [17]byte) {
	binary.LittleEndian.PutUint64(inputs[:], uint64(stamp))
	binary.LittleEndian.PutUint64(inputs[8:], uint64(s.store.Settings.Limits.SkillFileMiB))
	if s.Own {
		inputs[16] = 1
	}
	return inputs
}

// cachedParts returns what an entry holds: the description, and all of Meta and Traits.
func (s *Skill) cachedParts() (texts [8]*string, flags [3]*bool, lists [2]*[]string) {
	return [...]*string{&s.Description, &s.Version, &s.Author, &s.Status, &s.Sum, &s.Title, &s.WhenToUse, &s.DeclaredLicence},
		[...]*bool{&s.AgentCreated, &s.Manual, &s.Repo},
		[...]*[]string{&s.Tags, &s.Supersedes}
}

// toEntry returns the entry of a skill that was parsed from a file with this stamp.
func (s *Skill) toEntry(stamp watch.Stamp) cacheEntry {
	inputs := s.parseInputs(stamp)
	data := fields.Append(nil, string(inputs[:]))
	texts, flags, lists := s.cachedParts()
	for _, text := range texts {
		data = fields.Append(data, *text)
	}
	for _, flag := range flags {
		data = fields.Append(data, strconv.FormatBool(*flag))
	}
	for _, list := range lists {
		var items []byte
		for _, item := range *list {
			items = fields.Append(items, item)
		}
		data = fields.Append(data, string(items))
	}
	return cacheEntry(data)
}

// fromEntry sets the parts that an entry holds, unless parsing the file with this stamp could give others.
func (s *Skill) fromEntry(e cacheEntry, stamp watch.Stamp) bool {
	rest := string(e)
	next := func() (field string) {
		field, rest, _ = fields.Cut(rest) // the seal vouches for its form
		return field
	}
	if inputs := s.parseInputs(stamp); next() != string(inputs[:]) {
		return false
	}
	texts, flags, lists := s.cachedParts()
	for _, text := range texts {
		*text = next()
	}
	for _, flag := range flags {
		*flag = next() == "true"
	}
	for _, list := range lists {
		*list = nil
		for item, items, ok := fields.Cut(next()); ok; item, items, ok = fields.Cut(items) {
			*list = append(*list, item)
		}
	}
	return true
}
