"""One module for each suppression rule. Every `@suppression_rule` in this package is applied."""
