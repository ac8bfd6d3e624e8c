"""A fitted model as text, pictures and programs."""

from weald._fitted import Fitted


class ViewingMixin(Fitted):
    pass
