package confedit

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Each single edit parses the document again. These give the same text for many items of one parent, and parse it a
// few times at most.

// PutAll is Put for each key of the object at path, in the order of the keys.
func (d *JSON) PutAll(values map[string]json.RawMessage, path ...string) error {
	present := d.places(path)
	var replaced []int
	var missing []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if i, ok := present[key]; ok {
			replaced = append(replaced, i)
		} else {
			missing = append(missing, key)
		}
	}
	if err := d.replaceAll(path, replaced, values); err != nil || len(missing) == 0 {
		return err
	}
	if err := d.Put(values[missing[0]], append(slices.Clip(path), missing[0])...); err != nil {
		return err
	}
	var rest []addition
	for _, key := range missing[1:] {
		rest = append(rest, member(key, values[key]))
	}
	return d.insertAll(path, rest)
}

// AppendAll is Append for each value.
func (d *JSON) AppendAll(values []json.RawMessage, path ...string) error {
	if len(values) == 0 {
		return nil
	}
	if err := d.Append(values[0], path...); err != nil {
		return err
	}
	var rest []addition
	for _, value := range values[1:] {
		rest = append(rest, addition{value: value})
	}
	return d.insertAll(path, rest)
}

// RemoveAll is Remove for each of some keys or indexes below path. Those between the first and the last go first,
// from the end; then the last, and then the first.
func (d *JSON) RemoveAll(keys []string, path ...string) error {
	present := d.places(path)
	var doomed []int
	for _, key := range keys {
		if i, ok := present[key]; ok {
			doomed = append(doomed, i)
		}
	}
	slices.Sort(doomed)
	doomed = slices.Compact(doomed)
	if len(doomed) > 2 {
		parent, _ := d.walk(path)
		between := doomed[1 : len(doomed)-1]
		if err := d.load(d.withoutAll(parent, between)); err != nil {
			return err
		}
		doomed = []int{doomed[0], doomed[len(doomed)-1] - len(between)}
	}
	for _, i := range slices.Backward(doomed) { // these may take a neighbour's comma, or leave the parent empty
		parent, _ := d.walk(path)
		if err := d.Remove(append(slices.Clip(path), items(parent)[i].key(i))...); err != nil {
			return err
		}
	}
	return nil
}

// withoutAll returns the text less some of parent's items, in ascending order and neither its first nor its last.
// It works from the end, and copies only the text around each.
func (d *JSON) withoutAll(parent *hujson.Value, places []int) string {
	all := items(parent)
	var done []string             // the end of the result, last piece first
	from, open := len(d.text), "" // open stands for what lies between the offset from and those pieces
	for _, i := range slices.Backward(places) {
		end := all[i].value.EndOffset
		if from != end { // the next item stays
			next := all[i+1].head.StartOffset + 1
			done, open = append(done, open, d.text[next:from]), d.text[end:next]
		}
		from = all[i-1].value.EndOffset
		open = without(d.text[from:end]+open, from, all, i)
	}
	done = append(done, open, d.text[:from])
	slices.Reverse(done)
	return strings.Join(done, "")
}

// places is index for every item of the value at path.
func (d *JSON) places(path []string) map[string]int {
	places := map[string]int{}
	if parent, depth := d.walk(path); parent != nil && depth == len(path) {
		for i, it := range items(parent) {
			places[it.key(i)] = i
		}
	}
	return places
}

// replaceAll gives the items in some places below path the values that their keys have.
func (d *JSON) replaceAll(path []string, places []int, values map[string]json.RawMessage) error {
	if len(places) == 0 {
		return nil
	}
	parent, _ := d.walk(path)
	all, multiline := items(parent), d.multiline(parent)
	var text strings.Builder
	from := 0
	for _, i := range slices.Sorted(slices.Values(places)) {
		old := all[i].value
		value, err := d.format(values[all[i].key(i)], d.indentAt(old.StartOffset), multiline)
		if err != nil {
			return err
		}
		text.WriteString(d.text[from:old.StartOffset] + value)
		from = old.EndOffset
	}
	return d.load(text.String() + d.text[from:])
}

// insertAll adds items to the object or array at path, which exists.
func (d *JSON) insertAll(path []string, added []addition) error {
	if len(added) == 0 {
		return nil
	}
	parent, _ := d.walk(path)
	return d.insert(parent, path, added...)
}
