package manifest

import (
	"bytes"
	"reflect"
	"unsafe"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// go-toml's decoder is slow on thousands of tables: its search for repeated keys grows with their square. So a document
// is cut into entries, such as [skills.pdf] with the tables below it. A skill's entry of plain lines is taken straight
// from go-toml's parser, and the decoder gets the others a few at a time. Whatever is in doubt, it gets whole.

// entriesPerPiece bounds what the decoder sees at once.
const entriesPerPiece = 64

// decodeStrict reads TOML over the defaults in value. An error's position counts from the start of data.
func decodeStrict[T any](data []byte, value T) (T, error) {
	value, _, err := decodePieces(data, value)
	return value, err
}

// decodePieces is decodeStrict, and also returns the parts of data that the decoder has read.
func decodePieces[T any](data []byte, defaults T) (T, [][]byte, error) {
	read := func(value *T, pieces [][]byte) error {
		for _, piece := range pieces {
			if err := toml.NewDecoder(bytes.NewReader(piece)).DisallowUnknownFields().Decode(value); err != nil {
				return err
			}
		}
		return nil
	}
	value := defaults
	if pieces, ok := cut(data, newSkillTables(&value, data)); ok && read(&value, pieces) == nil {
		return value, pieces, nil
	}
	value, whole := defaults, [][]byte{data}
	err := read(&value, whole)
	return value, whole, err
}

// entry is a key at the top of a document, or one of the tables that it holds.
type entry struct {
	table, name string
	named       bool
}

// cut gives skills the entries that it can take, and returns the rest in pieces. ok is false for a document with a
// fault of syntax, or in which two entries might define the same key.
func cut(data []byte, skills *skillTables) (pieces [][]byte, ok bool) {
	var (
		p       unstable.Parser
		text    = unsafe.String(unsafe.SliceData(data), len(data)) // a long lock is held as bytes too, and those never change
		current entry
		start   int  // of current
		plain   bool // skills has taken all of current so far
		inTable bool
		left    int // the entries in pieces
		seen    = make(map[entry]bool, skills.expected)
		named   = map[string]bool{}
	)
	closeAt := func(end int) {
		if plain {
			skills.keep(current.name)
		} else {
			if left%entriesPerPiece == 0 {
				pieces = append(pieces, nil)
			}
			pieces[len(pieces)-1] = append(pieces[len(pieces)-1], data[start:end]...)
			left++
		}
		start = end
	}
	for p.Reset(data); p.NextExpression(); {
		e := p.Expression()
		header := e.Kind != unstable.KeyValue
		if inTable && !header {
			plain = plain && skills.set(e, text)
			continue
		}
		inTable = header
		key := e.Key()
		key.Next()
		next, at := entry{table: textOf(key.Node(), text)}, int(key.Node().Raw.Offset)
		if header && key.Next() {
			next.name, next.named = textOf(key.Node(), text), true
		}
		if next == current {
			plain = false
			continue
		}
		if next.table != current.table || next.named != current.named {
			if was, known := named[next.table]; known && was != next.named {
				return nil, false
			}
			named[next.table] = next.named
		}
		if seen[next] {
			return nil, false
		}
		if header {
			closeAt(bytes.LastIndexByte(data[:at], '\n') + 1)
			plain = e.Kind == unstable.Table && next.table == "skills" && next.named && key.IsLast() && skills.begin()
		}
		current, seen[next] = next, true
	}
	closeAt(len(data))
	return pieces, p.Error() == nil
}

// textOf returns a key or a string. One without escapes shares the memory of the document's text.
func textOf(n *unstable.Node, text string) string {
	raw := text[n.Raw.Offset : n.Raw.Offset+n.Raw.Length]
	if len(raw) == len(n.Data)+2 {
		raw = raw[1 : len(raw)-1]
	}
	if raw == string(n.Data) {
		return raw
	}
	return string(n.Data)
}

// skillTables fills the map that a document has under the key skills.
type skillTables struct {
	all      reflect.Value // invalid if the document has no such map
	expected int           // about how many it will hold
	table    reflect.Value // the one that is being read
	fields   map[string]int
	given    []bool // by field
}

func newSkillTables[T any](document *T, data []byte) *skillTables {
	t := &skillTables{expected: bytes.Count(data, []byte("\n[skills."))}
	value := reflect.ValueOf(document).Elem()
	i, ok := fieldsByKey(value.Type())["skills"]
	if !ok || value.Field(i).Kind() != reflect.Map || tableType(value.Field(i).Type()).Kind() != reflect.Struct {
		return t
	}
	t.all = value.Field(i)
	t.table = reflect.New(tableType(t.all.Type())).Elem()
	t.fields, t.given = fieldsByKey(t.table.Type()), make([]bool, t.table.NumField())
	return t
}

func fieldsByKey(t reflect.Type) map[string]int {
	fields := map[string]int{}
	for field := range t.Fields() {
		if key := field.Tag.Get("toml"); key != "" && key != "-" {
			fields[key] = field.Index[0]
		}
	}
	return fields
}

// begin starts a table, if there is a map to keep it in.
func (t *skillTables) begin() bool {
	if !t.all.IsValid() {
		return false
	}
	t.table.SetZero()
	clear(t.given)
	return true
}

// set takes a line that gives a known setting, for the first time, a string, a boolean or a list of strings.
func (t *skillTables) set(line *unstable.Node, text string) bool {
	key := line.Key()
	key.Next()
	i, known := t.fields[string(key.Node().Data)]
	if !known || !key.IsLast() || t.given[i] {
		return false
	}
	t.given[i] = true
	switch field, value := t.table.Field(i), line.Value(); {
	case value.Kind == unstable.String && field.Kind() == reflect.String:
		field.SetString(textOf(value, text))
	case value.Kind == unstable.Bool && field.Kind() == reflect.Bool:
		field.SetBool(value.Data[0] == 't')
	case value.Kind == unstable.Bool && field.Type() == reflect.TypeFor[*bool]():
		field.Set(reflect.ValueOf(new(value.Data[0] == 't')))
	case value.Kind == unstable.Array && field.Type() == reflect.TypeFor[[]string]():
		list := []string{}
		for item := value.Children(); item.Next(); {
			if item.Node().Kind != unstable.String {
				return false
			}
			list = append(list, textOf(item.Node(), text))
		}
		field.Set(reflect.ValueOf(list))
	default:
		return false
	}
	return true
}

// keep puts the table that has been read into the map.
func (t *skillTables) keep(name string) {
	if t.all.IsNil() {
		t.all.Set(reflect.MakeMapWithSize(t.all.Type(), t.expected))
	}
	value := t.table
	if t.all.Type().Elem().Kind() == reflect.Pointer {
		value = reflect.New(t.table.Type())
		value.Elem().Set(t.table)
	}
	t.all.SetMapIndex(reflect.ValueOf(name), value)
}
