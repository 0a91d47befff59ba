package confedit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestJSONFollowsTheStyle(t *testing.T) {
	for _, c := range [][2]string{
		{"", "{\n  \"s\": {\n    \"m\": 1\n  }\n}\n"},
		{"{}", "{\n  \"s\": {\n    \"m\": 1\n  }\n}"},
		{`{"a":1}`, `{"a":1, "s": {"m":1}}`},
		{"\uFEFF{\r\n\t\"a\": 1 // one\r\n}", "\uFEFF{\r\n\t\"a\": 1, // one\r\n\t\"s\": {\r\n\t\t\"m\": 1\r\n\t}\r\n}"},
		{"{\n    \"s\": {\n        \"x\": 2,\n    },\n}", "{\n    \"s\": {\n        \"x\": 2,\n        \"m\": 1,\n    },\n}"},
		{`{"s": {"m": [0] /* kept */}}`, `{"s": {"m": 1 /* kept */}}`},
	} {
		d, err := ParseJSON([]byte(c[0]))
		if err == nil {
			err = d.Put([]byte("1"), "s", "m")
		}
		if err != nil || string(d.Bytes()) != c[1] {
			t.Errorf("%q: got %q, %v; want %q", c[0], d.Bytes(), err, c[1])
		}
	}
}

func TestJSONRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": sk-secret}": "line 2", "[]": "not a JSON object", "{\x00": "UTF-8", `{"s": null}`: "s is not an object", "{} {}": "line 1",
	} {
		d, err := ParseJSON([]byte(text))
		if err == nil {
			err = d.Put([]byte("1"), "s", "m")
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// drawJSON draws a file with any spacing, in which "s" is an object and "l" an array, if they are there.
func drawJSON(t *rapid.T) string {
	pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "piece") }
	gap := func() string {
		return pick("", "", " ", "\n", "\n  ", " \n\n\t", " // a, }\n", "/* b\n */", "\n  // c \n  ", " /* d */ ")
	}
	list := func(open, end string, all ...string) string {
		all = all[:rapid.IntRange(0, len(all)).Draw(t, "items")]
		for i := range all {
			all[i] = gap() + all[i] + gap()
		}
		if len(all) > 0 {
			end = pick("", ",") + gap() + end
		}
		return open + strings.Join(all, ",") + gap() + end
	}
	root := list("{", "}", `"s":`+gap()+list("{", "}", `"w": 1`, `"x": {}`, `"y": "//"`, `"z": []`), `"l": `+list("[", "]", "1", "[]", "2", "3"), `"z": null`)
	text := gap() + pick(root, root, root, "") + gap() + pick("", "", "// end")
	return pick("", bom) + strings.ReplaceAll(text, "\n", pick("\n", "\r\n"))
}

func TestJSONAddThenRemoveRestoresTheBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const value = `{"k":["v",1]}`
		text := drawJSON(t)
		d, err := ParseJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		paths := [][]string{{"s", "m"}, {"s", "n"}, {"new", "deep", "m"}, {"l", "0"}}
		if list, depth := d.walk([]string{"l"}); depth == 1 {
			paths[3][1] = fmt.Sprint(len(items(list)))
		}
		for _, path := range rapid.Permutation(paths).Draw(t, "added") {
			if path[0] == "l" {
				err = d.Append([]byte(value), "l")
			} else {
				err = d.Put([]byte(value), path...)
			}
			if got := d.Get(path...); err != nil || string(got) != value {
				t.Fatalf("%v is %s, %v in %q", path, got, err, d.Bytes())
			}
		}
		for _, path := range rapid.Permutation(paths).Draw(t, "removed") {
			if err := d.Remove(path...); err != nil {
				t.Fatal(err)
			}
		}
		if got := string(d.Bytes()); got != text {
			t.Fatalf("got %q, want %q", got, text)
		}
	})
}

func TestJSONNesting(t *testing.T) {
	open, shut := strings.Repeat("[", maxNesting+1), strings.Repeat("]", maxNesting+1)
	for _, quote := range []string{`"\"%s"`, "1 /*/%s*/", "1 //%s\n"} {
		if _, err := ParseJSON([]byte(`{"a": ` + strings.Replace(quote, "%s", open, 1) + "}")); err != nil {
			t.Errorf("brackets in %q count: %v", quote, err)
		}
		deep := `{"a": ` + strings.Replace(quote, "%s", shut, 1) + `, "b": ` + open + shut + "}"
		if _, err := ParseJSON([]byte(deep)); err == nil || !strings.Contains(err.Error(), "limit of 10000 levels") {
			t.Errorf("after %q: %v", quote, err)
		}
	}
}

func TestJSONRemoveAllWithCommasFirst(t *testing.T) {
	d, err := ParseJSON([]byte("{\n    \"a\": 1\n  , \"b\": 2\n  , \"c\": 3\n  , \"d\": 4\n}"))
	if err == nil {
		err = d.RemoveAll([]string{"b", "c", "d"})
	}
	if got := strings.Join(strings.Fields(string(d.Bytes())), ""); err != nil || got != `{"a":1}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestJSONBatchesMatchSingleEdits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := drawJSON(t)
		single, err1 := ParseJSON([]byte(text))
		batch, err2 := ParseJSON([]byte(text))
		same := func(errs ...error) {
			if err := errors.Join(errs...); err != nil || !bytes.Equal(batch.Bytes(), single.Bytes()) {
				t.Fatalf("got %q, %v; want %q", batch.Bytes(), err, single.Bytes())
			}
		}
		same(err1, err2)
		subset := func(all ...string) []string {
			return slices.DeleteFunc(all, func(string) bool { return rapid.Bool().Draw(t, "left out") })
		}
		values, list := map[string]json.RawMessage{}, []json.RawMessage{}
		for _, key := range subset("x", "y", "za", "zb", "zc") { // as the text has them, or will
			values[key] = json.RawMessage(pick(t, `"off"`, `{"k":[1]}`))
			list = append(list, values[key])
			err1 = errors.Join(err1, single.Put(values[key], "s", key))
		}
		same(err1, batch.PutAll(values, "s"))
		for _, value := range list {
			err1 = errors.Join(err1, single.Append(value, "l"))
		}
		same(err1, batch.AppendAll(list, "l"))
		for parent, keys := range [][]string{subset("w", "x", "y", "z", "za", "zb"), subset("0", "1", "2", "3", "4", "5", "6")} {
			path := []string{"s", "l"}[parent]
			order := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return single.Get(path, key) == nil })
			slices.SortFunc(order, func(a, b string) int { return single.places([]string{path})[b] - single.places([]string{path})[a] })
			if n := len(order); n > 2 {
				last := order[0]
				if i, err := strconv.Atoi(last); err == nil {
					last = strconv.Itoa(i - (n - 2))
				}
				order = slices.Concat(order[1:n-1], []string{last, order[n-1]})
			}
			for _, key := range order {
				err1 = errors.Join(err1, single.Remove(path, key))
			}
			same(err1, batch.RemoveAll(keys, path))
		}
	})
}
