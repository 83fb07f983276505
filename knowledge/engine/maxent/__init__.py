"""From rules to a model. The only part of the engine that needs scipy, and imported only when used."""
