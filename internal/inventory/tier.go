package inventory

import (
	"context"
	"sync"

	"github.com/metier/metier/internal/policy"
	"github.com/metier/metier/internal/scope/store"
)

// Trust is what is known of who published a skill.
type Trust struct {
	Tier       policy.Tier `json:"tier,omitempty"`
	Signer     string      `json:"signer,omitempty"`       // as the lock names it
	Unverified string      `json:"unverified,omitempty"`   // why that does not make it verified
	Claimed    string      `json:"claimed_tier,omitempty"` // the source's own word, which counts for nothing
}

// Rate returns the Trust of a skill that Resolve or Get returned.
func (s Skill) Rate() Trust {
	rated := []Skill{s}
	RateAll(rated)
	return rated[0].Trust
}

// RateAll sets the Trust of skills of a Listing. Only a signed skill costs any reading, and a pack is read once.
func RateAll(skills []Skill) {
	rules := sync.OnceValue(func() policy.Rules { return policy.Load(skills[0].Home().Env) })
	reasons := map[string]string{}
	for i := range skills {
		s := &skills[i]
		t, key := Trust{Tier: policy.Community}, s.Key()
		if s.Own && s.AgentCreated {
			t.Tier = policy.Generated
		} else if locked := s.store.Locked[key]; locked != nil && s.Scope != External {
			t.Signer, t.Claimed = locked.Signer, locked.Claimed
		}
		if t.Signer != "" {
			dir := s.store.Path(key)
			if _, known := reasons[dir]; !known {
				reasons[dir] = whyUnverified(rules(), s.store, key)
			}
			t.Unverified = reasons[dir]
			if t.Unverified == "" {
				t.Tier = policy.Verified
			}
		}
		s.Trust = t
	}
}

// whyUnverified says why a lock entry's signer does not vouch for the files in the store, or returns "".
func whyUnverified(rules policy.Rules, st *store.Store, key string) string {
	locked := st.Locked.Get(key)
	switch {
	case rules.Err != nil:
		return "the policy cannot be read"
	case policy.SignerOf(st.Scope.Env, locked) == "":
		return "only the lock says so; " + st.Scope.Command("install") + " checks the signature"
	case !rules.Lists(locked.Signer):
		return "you do not trust that key; see `metier policy signer`"
	}
	files, err := st.Files(key, st.Path(key))
	if err != nil || !st.Intact(context.Background(), key, files, locked.Digest) {
		return "its files have changed since they were signed"
	}
	return ""
}
