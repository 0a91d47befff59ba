package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/metier/metier/internal/agent"
	"github.com/metier/metier/internal/cli/term"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope"
	"github.com/metier/metier/internal/skilltest"
	"github.com/metier/metier/internal/text/markup"
)

type testOptions struct {
	minPass share
	junit   string
	agents  []string
	runs    int
}

func testCommand(f *factory) *cobra.Command {
	opts := testOptions{minPass: 1}
	cmd := &cobra.Command{
		Use:        "test [PATH|NAME...]",
		SuggestFor: []string{"eval"},
		Short:      "Check that skills are chosen for the right prompts",
		Long: `Run the prompts in the evaluation files of the skills under the paths, or under
the current folder. The skills compete with each other and with those installed.
A path may also be an evaluation file, which is then the only one that is read.

A case fails if another skill ranks first, or if a prompt that should not
trigger the skill is a confident match. That measures metier's matcher, offline,
and not a model.

With --agent, each prompt goes to your own agent and its model instead, which
costs what its calls cost. It runs in a scratch project, with tools that only
read. A case passes if its skill is loaded in at least half of the runs, or for
a negative in fewer. --dry-run says how many calls that takes, and makes none.

The exit status is 1 if a case fails, a file cannot be read, or no case is run.`,
		Example: `metier test
metier test skills/pdf release-notes
metier test --min-pass 90% --junit report.xml
metier test --agent claude-code --agent codex --runs 3`,
		Args:              opts.check(f),
		ValidArgsFunction: completeFiles,
		RunE:              bindWith(f, f.env, opts.run),
	}
	cmd.Flags().Var(&opts.minPass, "min-pass", "pass if this `SHARE` of the cases does, as 0.9 or 90%")
	cmd.Flags().StringVar(&opts.junit, "junit", "", "also write a JUnit XML report to `FILE`; - prints only that")
	cmd.Flags().StringSliceVarP(&opts.agents, "agent", "a", nil, "ask this `AGENT`'s model; may be repeated")
	cmd.Flags().IntVar(&opts.runs, "runs", 1, "with --agent, ask each prompt `N` times")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "with --agent, only count the model calls")
	completeFlag(cmd, "agent", completeFrom(agent.HeadlessNames()))
	return cmd
}

const maxRuns = 100

func (opts *testOptions) check(f *factory) cobra.PositionalArgs {
	return func(cmd *cobra.Command, _ []string) error {
		asks := len(opts.agents) > 0
		switch {
		case opts.runs < 1 || opts.runs > maxRuns:
			return fmt.Errorf("--runs must be from 1 to %d, not %d", maxRuns, opts.runs)
		case !asks && cmd.Flags().Changed("agent"):
			return errors.New("--agent needs the name of an agent")
		case !asks && (opts.runs > 1 || f.dryRun):
			return errors.New("--runs and --dry-run need --agent; the matcher is free, and always gives the same answer")
		case asks && f.offline:
			return errors.New("--agent and --offline cannot be used together")
		case opts.junit == "-" && f.json:
			return errors.New("--junit - and --json cannot be used together")
		}
		return nil
	}
}

// share is a flag's value between 0 and 1.
type share float64

func (s *share) Type() string   { return "share" }
func (s *share) String() string { return strconv.FormatFloat(float64(*s)*100, 'g', 4, 64) + "%" }

func (s *share) Set(text string) error {
	number, percent := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(number, 64)
	if percent || value > 1 {
		value /= 100
	}
	if valid := err == nil && value >= 0 && value <= 1; !valid {
		return errors.New("give a share such as 0.9 or 90%")
	}
	*s = share(value)
	return nil
}

func (opts *testOptions) run(cmd *cobra.Command, f *factory, env scope.Env, args []string) error {
	if opts.savesReport() {
		if err := skilltest.CheckReportPath(env.Abs(opts.junit)); err != nil {
			return err
		}
	}
	suite, err := skilltest.Open(cmd.Context(), skilltest.Request{Env: env, Scope: f.selector(), Paths: args, Notify: f.note})
	if err != nil {
		return err
	}
	defer suite.Close()
	var result skilltest.Result
	if len(opts.agents) == 0 {
		result, err = suite.Offline(cmd.Context(), float64(opts.minPass))
	} else {
		result, err = opts.askAgents(cmd.Context(), f, suite)
	}
	if err != nil || f.dryRun {
		return err
	}
	err = opts.print(f.console, result)
	if opts.savesReport() {
		err = errors.Join(err, result.SaveJUnit(env.Abs(opts.junit)))
	}
	return failIf(!result.Passed, err)
}

func (opts *testOptions) savesReport() bool { return opts.junit != "" && opts.junit != "-" }

func (opts *testOptions) print(ui *console, r skilltest.Result) error {
	switch {
	case ui.json:
		return ui.Out.JSON(r)
	case opts.junit == "-":
		report, err := r.JUnit()
		ui.Out.File(report)
		return err
	}
	if len(opts.agents) > 0 {
		printRates(ui, r)
	}
	for _, c := range r.Cases {
		if !c.Passed && !c.Unanswered() {
			printFailedCase(ui, c)
		}
	}
	for _, fault := range r.Faults {
		ui.Out.Printf("%s:%d: %s %s\n", fault.File, fault.Line, term.Bad("error:"), fault.Message)
	}
	for _, note := range r.Notes {
		if note.Line > 0 {
			note.File += ":" + strconv.Itoa(note.Line)
		}
		ui.note(note.File + ": " + note.Message)
	}
	if len(r.Untested) > 0 && len(r.Faults) == 0 { // a file that cannot be read may hold their prompts
		ui.note("no test prompts for " + problem.Some(r.Untested, 5))
	}
	opts.printTotals(ui, r)
	return nil
}

// promptWidth is how much of a prompt a failure shows; the file has the rest.
const promptWidth = 300

func printFailedCase(ui *console, c skilltest.Case) {
	ui.Out.Printf("%s:%d: %s %s\n", c.File, c.Line, term.Bad("failed:"), c.Message)
	ui.Out.Printf("  %s %s\n", term.Faint("prompt:"), markup.Cut(c.Prompt, promptWidth))
	printTable(ui.Out, c.Placings(), func(p skilltest.Placing) []term.Span {
		return []term.Span{term.Bold(fmt.Sprintf("  %d. %s", p.Rank, p.Name)), term.Faint(fmt.Sprintf("%.2f", p.Score)), term.Plain(p.Words)}
	})
}

func (opts *testOptions) printTotals(ui *console, r skilltest.Result) {
	if len(r.Totals) == 0 {
		ui.fail("no case was run", "")
		return
	}
	for _, total := range r.Totals {
		if total.Agent == skilltest.Matcher {
			ui.Err.Printf("Passed %s, among %s under test and %d installed.\n", opts.passed(total), term.Count(r.Skills, "skill"), r.Rivals)
			ui.Err.Printf("%s\n", term.Faint("This measures metier's matcher, not a model; --agent asks one."))
		} else if !printUnanswered(ui, r, total) {
			ui.Err.Printf("%s passed %s.\n", total.Agent, opts.passed(total))
		}
	}
	if len(r.Faults) > 0 {
		ui.fail(term.Count(len(r.Faults), "file")+" could not be read", "")
	}
}

// passed words a total. Its share is rounded down, so that none that is too low looks enough.
func (opts *testOptions) passed(t skilltest.Total) string {
	text := fmt.Sprintf("%d of %s (%d%%", t.Passed, term.Count(t.Cases, "case"), 100*t.Passed/t.Cases)
	if opts.minPass < 1 {
		text += "; " + opts.minPass.String() + " must"
	}
	return text + ")"
}
