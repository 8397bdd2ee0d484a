"""Plan evaluation: three blind reviewers, each locked to a role, check an agent's plan before it acts."""
