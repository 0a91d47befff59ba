package install

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/metier/metier/internal/agent"
	"github.com/metier/metier/internal/pack"
	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/txn"
	"github.com/metier/metier/internal/source"
	"github.com/metier/metier/internal/source/fetch"
	"github.com/metier/metier/internal/tree"
)

// Plugin is one of Claude Code's, as the pack that add would make of it.
type Plugin struct {
	Key      string
	Table    manifest.Skill
	Unusable string // why metier cannot follow its source, if so
	Commit   string // as Claude Code has recorded it, or ""

	Folder string      // from which Claude Code loads it
	Staged pack.Staged // of that folder
	Needs  []pack.Dependency

	kind    source.Kind
	version string // of its npm package
	entry   *pack.Entry
}

// Plugin reads an installed plugin, and finds its source in Claude Code's copy of the marketplace. It contacts nothing.
// The name must be one that a pack can have.
func (so *Sources) Plugin(ctx context.Context, installed agent.Plugin) (*Plugin, error) {
	p := &Plugin{Key: manifest.PackKey(installed.Name()), Table: manifest.Skill{Parts: pack.AllParts()}, Folder: installed.Folder}
	if source.IsObjectID(installed.Commit) {
		p.Commit = installed.Commit
	}
	if err := so.findSource(ctx, p, installed); err != nil {
		p.Unusable = source.Redact(err.Error())
	}
	if !filepath.IsAbs(p.Folder) {
		return p, fmt.Errorf("%s has recorded no folder for it", pluginHost)
	}
	snap, err := so.Client().Open(ctx, source.Source{Kind: source.Local, Location: p.Folder}, "")
	if err != nil {
		return p, err
	}
	so.downloader.open = append(so.downloader.open, snap)
	claudeManifest, err := snap.File(ctx, pack.ClaudeManifest)
	if err != nil {
		return p, err
	}
	p.Needs = pack.Dependencies(tree.New(tree.NewFile(pack.ClaudeManifest, claudeManifest)), p.entry)
	if p.kind == source.NPM {
		p.version = packageVersion(ctx, snap)
	}
	copied := manifest.Skill{Source: "."}.Selecting(p.Table)
	entry := p.entry
	if p.Table.Entry == "" { // as its source will be staged
		entry = nil
	}
	p.Staged, err = stageEntry(ctx, snap, installed.Name(), copied, entry, "", nil)
	return p, err
}

// findSource gives a plugin the table that its marketplace's entry asks for. The error says why it has none to follow.
func (so *Sources) findSource(ctx context.Context, p *Plugin, installed agent.Plugin) error {
	in := so.downloader.Installer
	known, err := in.Scope.Site().Marketplaces()
	if err != nil {
		return err
	}
	record, ok := known[installed.Marketplace()]
	if !ok {
		return fmt.Errorf("%s no longer knows its marketplace", pluginHost)
	}
	address, listing := locateMarketplace(record)
	home, err := source.Parse(address)
	if err != nil {
		return err
	}
	if home.Kind != source.Local {
		address = record.Copy
	}
	c, err := in.reach(ctx, Add{Source: address, listing: listing})
	if err != nil {
		return err
	}
	defer c.Close()
	m, err := c.marketAt(ctx, ".")
	if err != nil {
		return err
	}
	entry, err := m.Find(installed.Name())
	if err != nil {
		return err
	}
	offer := m.offer(entry)
	dl := in.offerDownload(ctx, installed.Name(), offer, manifest.Skill{})
	p.Table, p.kind, p.entry = dl.Table, dl.kind, &entry
	switch {
	case offer.remote:
		if p.kind != source.Git {
			p.Commit = ""
		} else if source.IsObjectID(p.Table.Ref) {
			p.Table.Ref = cmp.Or(p.Commit, p.Table.Ref) // the marketplace may have moved its pin since
		}
	case home.Kind != source.Local:
		p.Table.Source, p.Table.Ref = home.Location, home.Ref
	default:
		p.Folder, p.Commit = filepath.Join(c.Source.Location, offer.Path), "" // Claude Code loads it in place
		if _, inside := txn.Within(in.Scope.Root, c.Source.Location); !inside || !in.Scope.Shared() {
			return fmt.Errorf("its marketplace is the folder %s, which no clone has", in.Scope.Show(c.Source.Location))
		}
	}
	return dl.Err
}

// packageVersion returns the version of the npm package in a folder, or "".
func packageVersion(ctx context.Context, snap *fetch.Snapshot) string {
	var described struct{ Version string }
	data, err := snap.File(ctx, "package.json")
	if err != nil || json.Unmarshal(data, &described) != nil || source.CheckRef(described.Version) != nil {
		return ""
	}
	return described.Version
}

// Download asks for the plugin at a commit or, for "", at its package's version or else the latest.
func (p *Plugin) Download(commit string) *Download {
	dl := &Download{Name: p.Key, Table: p.Table, Commit: commit, kind: p.kind}
	dl.Table.Ref = cmp.Or(p.version, dl.Table.Ref)
	return dl
}

// Is reports whether a pack's table follows the plugin's source.
func (p *Plugin) Is(table manifest.Skill) bool {
	sameEntry := table.Entry == "" || table.Entry == p.Table.Entry // several entries may share one folder
	return p.Unusable == "" && sameEntry && sameRepository(table, p.Table) && sameFolder(table, p.Table)
}

// LockPlugin is Lock for a download of a plugin.
func (so *Sources) LockPlugin(ctx context.Context, p *plan.Plan, s *plan.Skill, plugin *Plugin, d *Download, files tree.Tree) ([]tree.Difference, error) {
	if plugin.version != "" {
		entry := d.Locked()
		entry.Ref = plugin.Table.Ref // so that an update goes on from that version
		d.entry = &entry
	}
	s.Declared.SHA256 = d.Table.SHA256
	d.noteWarnings(s)
	return so.Lock(ctx, p, s, d, files)
}
