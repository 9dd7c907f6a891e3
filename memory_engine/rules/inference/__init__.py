"""Works out a rule from what differs between a bad example and a good one, with no model.

`by_syntax` generates and tests ast-grep rules:

1. `snippets` parses each example, and `tokens` gives each token a role.
2. `dialects` drops a lesson that parses in this language but was written for another.
3. `difference` finds what the correction removed and added. `sentence` says which of it the
   lesson's own words mention.
4. `candidates` proposes rules, the likeliest meaning first, from the parts in `shapes`, `calls`,
   `outlines` and `results`.
5. `context`, `outer_calls` and `conditions` narrow each to where the mistake must stand.
6. The first rule that matches the bad example and no good one is taken.

For files that have no grammar, `by_tokens` picks the words that matter from what `statements`
reads, and `regexes` writes the rule.
"""

from memory_engine.rules.inference.by_syntax import syntax_rule
from memory_engine.rules.inference.by_tokens import token_rule

__all__ = ["syntax_rule", "token_rule"]
