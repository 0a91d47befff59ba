package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/metier/metier/internal/cli/term"
	"github.com/metier/metier/internal/inventory"
	"github.com/metier/metier/internal/inventory/inspect"
	"github.com/metier/metier/internal/inventory/reader"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/skill"
)

type showOptions struct {
	all, freshness bool
	skills         []string // of a source
	lists          lists
}

func showCommand(f *factory) *cobra.Command {
	var opts showOptions
	cmd := &cobra.Command{
		Use:        "show NAME... | SOURCE",
		SuggestFor: []string{"info", "describe", "which"},
		Short:      "Show a skill's origin, files and faults",
		Long: `Show where a skill came from, which agents have it, what it costs in tokens, its
files and its faults.
For a pack, show its skills and other parts; packs/NAME never means a skill.
For a profile, also as profiles/NAME, show what it gives, waives and forbids.
For a SOURCE, written as for add, show a skill's files, its faults and what the
scan finds, and install nothing.

For its text, use metier read. To give it to a model, use metier load.`,
		Example: `metier show pdf
metier show pdf --all  # which definition wins, and why
metier show anthropics/skills@pdf  # before you add it`,
		Args:              takes("NAME..."),
		ValidArgsFunction: completeNames(f, visibleNames, profileNames),
		RunE:              bind(f, opts.run),
	}
	cmd.Flags().BoolVar(&opts.all, "all", false, "also show every other definition of the name")
	cmd.Flags().BoolVar(&opts.freshness, "freshness", false, "ask the skill's source whether it has changed")
	cmd.Flags().StringSliceVarP(&opts.skills, "skill", "s", nil, "show the source's skill with this `NAME` or path")
	opts.lists.watch(cmd, "skill")
	return cmd
}

func (opts *showOptions) run(cmd *cobra.Command, f *factory, args []string) error {
	ctx := cmd.Context()
	view, err := f.view(ctx)
	if err != nil {
		return err
	}
	isSource, err := view.MeansSource(ctx, args[0])
	if err != nil {
		return err
	}
	if isSource || len(opts.skills) > 0 {
		return opts.showSource(cmd, f, args)
	}
	view.Warm()
	names, err := view.Expand(ctx, args...)
	if err != nil {
		return err
	}
	documents := make([]any, len(names))
	for i, name := range names {
		if i > 0 && !f.json {
			f.Out.Printf("\n")
		}
		if documents[i], err = opts.showInstalled(ctx, f, view, name); err != nil {
			return err
		}
	}
	if f.json {
		return printEach(f.console, inventory.Several(args), documents)
	}
	return nil
}

// showInstalled prints a skill or a pack or, with --json, returns what to print.
func (opts *showOptions) showInstalled(ctx context.Context, f *factory, view *inventory.View, name string) (document any, err error) {
	if st, profile, err := view.ProfileNamed(name); err != nil {
		return nil, err
	} else if st != nil {
		return opts.showProfile(f, inventory.DescribeProfile(st, profile))
	}
	if view.MeansPack(ctx, name) {
		return opts.showPack(f, view, name)
	}
	if view.HasPack(name) && !f.json {
		defer f.hint("`metier show " + manifest.PackKey(name) + "` shows the pack of that name")
	}
	e, err := opts.find(ctx, view, name)
	if errors.Is(err, inventory.ErrUnknown) {
		if t, isTool := view.Tool(name); isTool && f.json {
			return t, t.Err
		} else if isTool {
			return nil, showTool(f.console, t)
		}
	}
	if err != nil {
		return nil, err
	}
	e.SupersededBy, err = view.Successor(ctx, e.Skill)
	if err != nil {
		return nil, err
	}
	var probe reader.Probe
	if opts.freshness {
		probe = f.installerFor(e.Home()).Freshness
	}
	background := inspect.BackgroundOf(ctx, e.Skill, probe)
	if f.json {
		e.Skill = e.Published()
	}

	switch {
	case f.json && opts.all:
		return struct {
			inventory.Explanation
			inspect.Background
		}{e, background}, nil
	case f.json:
		return struct {
			inventory.Detail
			inspect.Background
		}{e.Detail, background}, nil
	}
	printDetail(f.console, e.Detail, background)
	if opts.all {
		printDefinitions(f.console, e)
	}
	return nil, nil
}

// find returns a name's winner. Without --all, the result holds only its Detail.
func (opts *showOptions) find(ctx context.Context, view *inventory.View, name string) (inventory.Explanation, error) {
	if opts.all {
		return view.Explain(ctx, name)
	}
	s, err := view.Get(ctx, name)
	if err != nil {
		return inventory.Explanation{}, err
	}
	detail, err := s.Detail(ctx)
	return inventory.Explanation{Detail: detail}, err
}

func printDefinitions(ui *console, e inventory.Explanation) {
	ui.Out.Printf("\n%s\n", term.Bold("Definitions"))
	for i, d := range e.Definitions {
		verdict := term.Faint("hidden")
		if i == 0 {
			verdict = term.Good("wins")
		}
		ui.Out.Printf("  %-6s  %-9s  %s\n", verdict, d.Scope, cmp.Or(d.Problem, d.Where()))
	}
	ui.Out.Printf("\nThe first wins: %s.\n", e.Reason)
	for _, clash := range e.Clashes {
		ui.Out.Printf("%s.\n", term.Warn(clash))
	}
}

func printDetail(ui *console, d inventory.Detail, r inspect.Background) {
	ui.Out.Printf("%s\n", term.Bold(d.Name))
	ui.Out.Text(d.Description)
	ui.Out.Printf("\n")
	origin := d.Source
	switch {
	case d.Own:
		origin = "your own"
	case d.Metier != "":
		origin += " (metier " + d.Metier + ")"
	case d.Linked:
		origin += " (linked)"
	}
	for _, field := range append([][2]string{
		{"scope", string(d.Scope)}, {"path", d.Where()}, {"source", origin}, {"profile", strings.Join(d.Profiles, ", ")},
		{"ref", d.Ref}, {"commit", d.Commit},
		{"license", d.Describe()}, {"settings", switches(d.Skill)}, {"revision", string(d.Revision)},
	}, append(trustFields(d.Trust), backgroundFields(d.Skill, r)...)...) {
		if field[1] != "" {
			ui.Out.Printf("%-8s  %s\n", term.Faint(field[0]), field[1])
		}
	}
	printFiles(ui, d.Files, d.Findings)
}

// printFiles prints a skill's files, and its faults if it has any.
func printFiles(ui *console, files []inventory.File, findings []skill.Finding) {
	ui.Out.Printf("\n%s\n", term.Bold("Files"))
	for _, f := range files {
		remark := ""
		switch {
		case f.Link:
			remark = " (link)"
		case f.Executable:
			remark = " (executable)"
		}
		ui.Out.Printf("  %8s  %s%s\n", term.Faint(term.Size(f.Size)), f.Path, term.Faint(remark))
	}
	if len(findings) > 0 {
		ui.Out.Printf("\n%s\n", term.Bold("Findings"))
	}
	for _, f := range findings {
		printFault(ui, "  ", f)
	}
}

// backgroundFields returns show's lines on a skill's status, origin and use. Those with an empty value are not printed.
func backgroundFields(s inventory.Skill, r inspect.Background) [][2]string {
	var used, freshness, from string
	if r.UseCount > 0 {
		used = term.Count(r.UseCount, "time") + ", last on " + r.LastUsed.Local().Format(time.DateOnly)
	}
	if f := r.Freshness; f != nil {
		freshness = strings.TrimSuffix(string(f.Status)+": "+f.Summary, ": ")
	}
	var anchors []string
	if p := r.Provenance; p != nil {
		from = term.OneLine(strings.TrimSpace(strings.Join([]string{p.Repository, p.Package, p.Version, p.PinnedAt}, " ")))
		for _, anchor := range p.Anchors {
			anchors = append(anchors, anchor.Value)
		}
	}
	status := s.Status
	if s.SupersededBy != "" {
		status = strings.TrimPrefix(status+", superseded by "+s.SupersededBy, ", ")
	}
	return [][2]string{
		{"version", s.Version}, {"author", s.Author}, {"status", status}, {"replaces", strings.Join(s.Supersedes, ", ")},
		{"tags", strings.Join(s.Tags, ", ")}, {"based on", from}, {"anchors", strings.Join(anchors, ", ")},
		{"needs", strings.Join(r.Needs, ", ")}, {"needed", neededBy(r)},
		{"tokens", tokenCost(r.Tokens)}, {"used", used}, {"upstream", freshness},
	}
}

func tokenCost(t inventory.Tokens) string {
	return fmt.Sprintf("about %d with every prompt while it is listed, and %d when it is loaded", t.Listed, t.Loaded)
}

func neededBy(r inspect.Background) string {
	if len(r.NeededBy) == 0 {
		return ""
	}
	text := "by " + strings.Join(r.NeededBy, ", ")
	if r.CameAlong {
		text += "; it came along, and goes when nothing needs it"
	}
	return text
}
