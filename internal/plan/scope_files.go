package plan

import (
	"bytes"
	"slices"

	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/txn"
	"github.com/metier/metier/internal/text/confedit"
)

// scopeFiles returns the operations on a scope's own files: git's rules, the manifest, the lock and the record.
// A file whose meaning stays the same keeps its bytes.
func (p *Plan) scopeFiles(b *batch) ([]txn.Op, error) {
	st := p.Store
	declared, edits := st.Declared, slices.Concat(p.settingEdits(), st.Declared.ProfileChanges(p.declared.Profiles), b.edits, p.switchEdits(b))
	edited := len(edits) > 0 || p.declare && !st.ManifestFile.Exists()
	if edited {
		var err error
		if declared, err = declared.Edit(edits...); err != nil {
			return nil, err
		}
	}
	b.edits = nil // they may be many, and the lock's text is yet to be made
	// The rules are committed, so they also cover locked skills and pinned packs that this clone has yet to fetch.
	ops, err := p.Mirrors.GitRules(declared.Following(b.lock), b.lock, b.keys(st.Awaited()), p.Private)
	if err != nil {
		return nil, err
	}
	if (edited || p.options.Resolve) && !bytes.Equal(declared.Text(), st.ManifestFile.Data) {
		ops = append(ops, st.ManifestFile.ReplaceShared(declared.Text()))
	}
	relocked := b.relocked && !b.lock.Equal(st.Locked) || !p.profiles.Equal(st.Profiles)
	if relocked || p.options.Resolve && st.LockFile.Exists() {
		if text := (manifest.LockFile{Entries: b.lock, Profiles: p.profiles}).Text(st.LockFile.Data); !bytes.Equal(text, st.LockFile.Data) {
			ops = append(ops, st.LockFile.ReplaceShared(text))
		}
	}
	record, err := p.record.Text()
	if err == nil && !bytes.Equal(record, st.RecordFile.Data) {
		op := st.RecordFile.Replace(record)
		op.Bookkeeping = true
		ops = append(ops, op)
	}
	return ops, err
}

func (p *Plan) settingEdits() []confedit.Edit {
	var edits []confedit.Edit
	if was := p.Store.Declared.Agents; !slices.Equal(p.Agents, was) {
		edits = append(edits, confedit.Set(confedit.Strings(p.Agents), "agents"))
	}
	if p.Mirror != p.Store.Declared.Mirror {
		edits = append(edits, confedit.Set(confedit.String(string(p.Mirror)), "mirror"))
	}
	switch was := p.Store.Declared.Workflow; {
	case p.workflow && !was:
		edits = append(edits, confedit.Set(confedit.Bool(true), "workflow"))
	case was && !p.workflow:
		edits = append(edits, confedit.Delete("workflow"))
	}
	return edits
}

// switchEdits takes the removed packs out of organisations and purposes.
func (p *Plan) switchEdits(b *batch) []confedit.Edit {
	var removed []string
	for key, s := range p.skills {
		if name, ok := manifest.PackName(key); ok && s.removed && b.landed[key] {
			removed = append(removed, name)
		}
	}
	return p.Store.Declared.Forget(removed...)
}
