"""Writers. Each takes any outcome and only formats it."""
