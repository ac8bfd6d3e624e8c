"""Why a fitted model predicts what it does."""

from weald._fitted import Fitted


class ExplainingMixin(Fitted):
    pass
