"""Pure decisions: an action and the settings go in; allow, ask or refuse comes out."""
