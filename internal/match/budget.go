package match

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"

	"github.com/metier/metier/internal/agent"
	"github.com/metier/metier/internal/inventory"
	"github.com/metier/metier/internal/parallel"
	"github.com/metier/metier/internal/plan/mirror"
	"github.com/metier/metier/internal/scope"
	"github.com/metier/metier/internal/scope/store"
)

// Cost is what one agent's own catalog of skills takes from every prompt. Tokens are estimates.
type Cost struct {
	Agent    string      `json:"agent"`
	Tokens   int         `json:"tokens"`             // of Builtin, Guide, Others and Skills
	Budget   int         `json:"budget"`             // 0 if it is not known
	Basis    string      `json:"basis,omitempty"`    // what Budget assumes
	Overflow string      `json:"overflow,omitempty"` // what the agent does beyond it
	Builtin  int         `json:"builtin"`            // for the skills that the agent comes with
	Guide    int         `json:"guide"`              // for metier's guide to on-demand skills
	Others   []OtherCost `json:"others,omitempty"`   // only ContextOf measures these
	Skills   []SkillCost `json:"skills"`             // by name
	Suggest  []SkillCost `json:"suggest"`            // to make on-demand so that the rest fit, least used first

	guideOnceFitted int // what Guide would be with skills on demand
}

// SkillCost is one skill's share of a Cost.
type SkillCost struct {
	Name   string     `json:"name"`
	Scope  scope.Kind `json:"scope"`
	Tokens int        `json:"tokens"`
	Inner  int        `json:"inner,omitempty"` // the skills inside it that the agent lists too, which Tokens includes
	UseCount

	skill *inventory.Skill
}

// Over reports whether the catalog exceeds a known budget.
func (c Cost) Over() bool { return c.Budget > 0 && c.Tokens > c.Budget }

// Close reports whether the catalog may exceed its budget although its estimate does not. That is good to a tenth.
func (c Cost) Close() bool { return !c.Over() && c.Budget > 0 && 10*c.Tokens > 9*c.Budget }

// Percent returns how much of a known budget the catalog takes. It is above 100 for one that is over.
func (c Cost) Percent() int {
	percent := 100 * c.Tokens / max(c.Budget, 1)
	if c.Over() {
		return max(percent, 101)
	}
	return percent
}

// Excess says, of a catalog that is over its budget, by how much and what comes of that.
func (c Cost) Excess() string {
	return fmt.Sprintf("%s's catalog takes about %d tokens, but has room for %d (%s), so it %s",
		c.Agent, c.Tokens, c.Budget, c.Basis, c.Overflow)
}

// Skill returns the skill that costs this.
func (s SkillCost) Skill() inventory.Skill { return *s.skill }

// Costs returns, by agent, the cost of a listing's skills for each agent that the stores serve and that finds any
// skill in its folders. It reads those folders' names and the agents' settings, and no skill. It leaves the uses
// unknown and suggests nothing: see ContextOf.
func Costs(stores []*store.Store, skills []inventory.Skill) []Cost {
	var costs []Cost
	scopes := scopesOf(stores)
	for _, a := range served(stores) {
		c := costOf(a, scopes, listedNames(a, scopes, stores[0].AgentEntries), skills)
		if len(c.Skills) > 0 || c.Guide > 0 {
			costs = append(costs, c)
		}
	}
	return costs
}

func scopesOf(stores []*store.Store) (scopes []scope.Scope) {
	for _, st := range stores {
		scopes = append(scopes, st.Scope)
	}
	return scopes
}

// OverByNames returns the agents whose catalogs would be over their budgets even without descriptions. It reads no skill.
func OverByNames(stores []*store.Store) (agents []string) {
	scopes := scopesOf(stores)
	for _, a := range served(stores) {
		p, tokens := a.CatalogAt(scopes[0].Env.Sites()), 0
		for name, times := range listedNames(a, scopes, stores[0].AgentEntries) {
			tokens += times * entryCost(p, name, "", "")
		}
		if p.Budget > 0 && p.Builtin+tokens > p.Budget {
			agents = append(agents, a.Name)
		}
	}
	return agents
}

// costOf takes how often the agent lists each name.
func costOf(a agent.Agent, scopes []scope.Scope, listed map[string]int, skills []inventory.Skill) Cost {
	env := scopes[0].Env
	m := newEstimate(a, env, SwitchesOf(env, a), scopes, listed)
	c := Cost{Agent: a.Name, Budget: m.Budget, Basis: m.Basis, Overflow: m.Overflow, Builtin: m.Builtin}
	if len(m.dirs) == 0 {
		return c
	}
	tokens := make([]int, len(skills))
	parallel.Each(len(skills), func(i int) {
		if s := &skills[i]; m.times(s.Name) > 0 {
			var off agent.Switch
			if tokens[i], off = m.skill(EntryOf(*s)); off.File != "" {
				s.Store().FS().Stamp(off.File)
			}
		}
	})
	replaced := false
	for i := range skills {
		s := &skills[i]
		replaced = replaced || s.Name == mirror.GuideName
		if tokens[i] > 0 {
			c.Skills = append(slices.Grow(c.Skills, len(skills)-i), SkillCost{Name: s.Name, Scope: s.Scope, Tokens: tokens[i], skill: s})
			c.Tokens += tokens[i]
		}
	}
	guide := m.guide(replaced)
	c.Guide, c.guideOnceFitted = guide*listed[mirror.GuideName], guide
	if a.Twice {
		c.guideOnceFitted *= len(m.dirs)
	}
	c.Tokens += c.Builtin + c.Guide
	return c
}

// served returns, by name, the agents that the stores' skills are mirrored for, or else those that look in use.
func served(stores []*store.Store) []agent.Agent {
	var agents []agent.Agent
	for _, st := range stores {
		named, _ := st.Settings.Named(mirror.Served(st)) // a mistyped agent is for sync to report
		agents = append(agents, named...)
	}
	if first := slices.IndexFunc(stores, func(st *store.Store) bool { return st.Scope.Mirrored() }); agents == nil && first >= 0 {
		agents = stores[first].Scope.Site().Detect(stores[first].Settings.Agents)
	}
	slices.SortStableFunc(agents, func(a, b agent.Agent) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(agents, func(a, b agent.Agent) bool { return a.Name == b.Name })
}

// listedNames returns how often an agent lists each name that its folders hold. list gives a folder's entries.
func listedNames(a agent.Agent, scopes []scope.Scope, list func(dir string) []fs.DirEntry) map[string]int {
	var times map[string]int
	for _, dir := range foldersOf(a, scopes) {
		entries := list(dir)
		if len(times) == 0 {
			times = make(map[string]int, len(entries))
		}
		for _, e := range entries {
			if a.Twice || times[e.Name()] == 0 {
				times[e.Name()]++
			}
		}
	}
	return times
}

// foldersOf returns the existing folders that an agent reads at the scopes, free of links.
func foldersOf(a agent.Agent, scopes []scope.Scope) []string {
	var dirs []string
	for _, s := range scopes {
		if !s.Mirrored() {
			continue
		}
		for _, dir := range slices.Concat(s.Site().Folders(a), mirror.NamespaceFolders(s, a)) {
			if dir, err := s.Env.FS.EvalSymlinks(dir); err == nil && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// compareUse puts the less used first, and of two used equally often, the one used longer ago.
func compareUse(a, b store.Use) int {
	return cmp.Or(cmp.Compare(a.Count, b.Count), a.Last.Compare(b.Last))
}
