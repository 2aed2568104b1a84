"""The static checks of a fix. `assess.assess` runs them all."""
