"""Works out a rule from what differs between a bad example and a good one, with no model.

`by_syntax` generates and tests ast-grep rules:

1. `snippets` parses each example, and `tokens` gives each token a role.
2. `dialects` drops a lesson that parses in this language but was written for another.
3. `difference` finds what the correction removed and added. `sentence` says which of it the
   lesson's own words mention.
4. `candidates` proposes rules, the likeliest meaning first, and `context` adds where the mistake
   must stand. Both build on `shapes`, `calls`, `outlines` and `results`.
5. The first rule that matches the bad example and no good one is taken.

For files that have no grammar, `by_tokens` writes a regex.
"""

from memory_engine.rules.inference.by_syntax import syntax_rule
from memory_engine.rules.inference.by_tokens import token_rule

__all__ = ["syntax_rule", "token_rule"]
