"""Learning what each action does to the outcome.

Effects are far smaller than what drives the outcome. So the usual model is fitted first, blind to the
actions, and the effects are learnt from what it leaves unexplained, each kind only if the rows bear it out.
"""
