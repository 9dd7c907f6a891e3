"""Works out a rule from what differs between a bad example and a good one, with no model.

`snippets` parses each example and labels its tokens. `candidates` proposes rules, the likeliest
meaning first, from the parts in `shapes`. The first that matches the bad code and no good code is
the rule. Where there is no grammar, `by_tokens` writes a regex.
"""

from memory_engine.rules.inference.by_syntax import syntax_rule
from memory_engine.rules.inference.by_tokens import token_rule

__all__ = ["syntax_rule", "token_rule"]
