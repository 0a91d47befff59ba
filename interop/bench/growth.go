//go:build interop && linux

package main

import (
	"fmt"
	"os"
	"strings"
)

// largeProject is a project with all of a large repository.
type largeProject struct {
	site *site
	from *repository
}

// growthRow is one row of the table of growth. It gives its job for a project.
type growthRow struct {
	title string
	job   func(largeProject) *job
}

const undoRow = "`undo` of that"

// growthRows come in an order in which each finds what it needs.
func growthRows(skill poolSkill) []growthRow {
	command := func(answer string, args ...string) func(largeProject) *job {
		return func(p largeProject) *job {
			return &job{site: p.site, args: append([]string{"metier"}, args...), check: says(answer)}
		}
	}
	// judge is command for one that fails on the faults which real skills have.
	judge := func(answer, name string) func(largeProject) *job {
		return func(p largeProject) *job {
			return &job{site: p.site, args: []string{"sh", "-c", "metier " + name + "; test $? -le 1"}, check: says(answer)}
		}
	}
	prompt := func(p largeProject) *job { return hook(p.site, skill) }
	listAll := func(p largeProject) *job { return list(p.site, p.from, "metier", "list") }
	turn := func(p largeProject) *job {
		script := `test -e ".claude/skills/$0" && exec metier disable "$0"; exec metier enable "$0"`
		return &job{site: p.site, args: []string{"sh", "-c", script, p.from.names[1]}, check: says("abled " + p.from.names[1])}
	}
	// after runs a shell script, which is not timed, before each run. once does so for a job that is run a single time.
	after := func(script string, of func(largeProject) *job) func(largeProject) *job {
		return func(p largeProject) *job {
			j := of(p)
			j.before = script
			return j
		}
	}
	once := func(script string, of func(largeProject) *job) func(largeProject) *job {
		return func(p largeProject) *job {
			j := after(script, of)(p)
			j.single = true
			return j
		}
	}
	edit := "echo One more line. >>" + store + "/mine/SKILL.md"
	own := "mkdir " + store + `/mine; printf -- '---\nname: mine\ndescription: Use when mine.\n---\n' >` + store + "/mine/SKILL.md"
	promptOrLater := func(p largeProject) *job {
		j := prompt(p)
		offered := j.check
		j.check = func(s site, got sample) error {
			if offered(s, got) == nil {
				return nil
			}
			return says("still being indexed")(s, got)
		}
		return j
	}
	return []growthRow{
		{"the first `hook` after `add` and `connect`", once("metier connect claude-code", prompt)},
		{"`sync` with one new skill", once(own, command("mine", "sync"))},
		{"`hook`, after one edit", after(edit, prompt)},
		{"`show`, after one edit", after(edit, command(skill.Name, "show", skill.Name))},
		{"`load`, after one edit", after(edit, command(skill.Name, "load", skill.Name))},
		{"`list`, after one edit", after(edit, listAll)},
		{"`enable` or `disable`, after one edit", after(edit, turn)},
		{"`install` with nothing to do", func(p largeProject) *job { return idleInstall(p.site) }},
		{"`install` without a lock", once("rm metier.lock", command("", "install"))},
		{"`verify`", once("", command("", "verify"))},
		{"`doctor`", once("", judge("Catalog tokens", "doctor"))},
		{"`update` with nothing new", once("metier update", command("Nothing to do", "update"))},
		{"`scan`", once("", judge("Scanned", "scan"))},
		{"`validate`", once("", judge("Checked", "validate"))},
		{"`remove --all`", once("", command("Removed", "remove", "--all", "-y"))},
		{undoRow, once("", command("Undid", "undo", "-y"))},
		{"`hook` without an index", once("rm -r .metier/state/index", promptOrLater)},
	}
}

// growth prints metier's time, its ratio to the floor's and its peak memory at two sizes.
func (l *lab) growth(p pool) error {
	fmt.Printf("\n| metier | %s skills | %s skills | growth |\n|---|--:|--:|--:|\n", count(l.large), count(l.huge))
	var projects [2]largeProject
	var added [2]*job
	for i, size := range []int{l.large, l.huge} {
		r, err := l.newRepository(p.spread(size))
		if err != nil {
			return err
		}
		projects[i].from, added[i] = r, adds(r)[metier]
		added[i].single = true
	}
	if err := l.growthRow("cold `add`", added, nil); err != nil {
		return err
	}
	var floors []*job
	for i := range projects {
		projects[i].site = added[i].last
		floors = append(floors, find(projects[i].site, len(projects[i].from.names)))
		// The first walk over new folders also writes their access times, and takes several times as long.
		if _, err := projects[i].site.run("", floors[i].args...); err != nil {
			return err
		}
	}
	for _, row := range growthRows(p.clean[0]) {
		floors := floors
		if row.title == undoRow { // until it has run, there is nothing to find
			floors = nil
		}
		if err := l.growthRow(row.title, [2]*job{row.job(projects[0]), row.job(projects[1])}, floors); err != nil {
			return err
		}
	}
	for _, project := range projects { // it waits for the process that the last hook has started
		if _, err := project.site.run("", "metier", "hook", "--index"); err != nil {
			return err
		}
	}
	return nil
}

// growthRow races a job at both sizes with the floors, if there are any.
func (l *lab) growthRow(title string, jobs [2]*job, floors []*job) error {
	jobs[0].weigh, jobs[1].weigh = true, true
	if jobs[0].single { // it may leave work behind, which must not slow the floors
		for _, j := range floors {
			j.single = true
			defer func() { j.single = false }()
		}
	}
	results, err := l.race("the growth of "+title, append(floors[:len(floors):len(floors)], jobs[:]...)...)
	if err != nil {
		return err
	}
	ours, cells := results[len(floors):], []string{title}
	for i, all := range ours {
		cell := span(all.median())
		if floors != nil {
			cell += " (" + ratio(all.median(), results[i].median()) + ")"
		}
		cells = append(cells, fmt.Sprintf("%s, %.0f MB", cell, float64(all.peakKiB())*1024/1e6))
	}
	fmt.Fprintln(os.Stderr, "  rounds:", len(ours[0]), len(ours[1]))
	fmt.Println("|", strings.Join(cells, " | "), "|", ratio(ours[1].median(), ours[0].median()), "|")
	return nil
}
