package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/metier/metier/internal/inventory/memo"
	"github.com/metier/metier/internal/scope"
	"github.com/metier/metier/internal/scope/txn"
)

// compute is derive, unless the same request last found nothing to do and nothing has changed since.
func compute(ctx context.Context, o Options, canLink bool, build func(*Plan) error) (Report, txn.Change, error) {
	if o.Request == "" || o.DryRun {
		return derive(ctx, o, canLink, build)
	}
	var change txn.Change
	question := fmt.Sprintf("%d %q %s %s %t %t", o.Intent, o.Request, o.Scope.Kind, o.Scope.Root, canLink, o.preview)
	report, err := memo.Do(o.Scope.Env, question, func(env scope.Env) (report Report, keep bool, err error) {
		var plan *Plan
		o.Scope.Env = env
		report, change, err = derive(ctx, o, canLink, func(p *Plan) error {
			plan = p
			return build(p)
		})
		return report, err == nil && !plan.Store.AskedGit() && len(change.Ops) == 0 && report.idle(), err
	})
	return report, change, err
}

// DoNotCache says that the plan rests on more than files, such as a download, and so must be made anew each time.
func (p *Plan) DoNotCache() { p.Store.FS().Abandon() }

// idle reports whether nothing was done, refused or left for the user to agree to.
func (r Report) idle() bool {
	return len(r.signed) == 0 &&
		!slices.ContainsFunc(r.Skills, func(o Outcome) bool { return o.Result != Unchanged }) &&
		!slices.ContainsFunc(r.Servers, func(o ServerOutcome) bool { return !o.Consent || o.Agreed })
}
