"""Fast, exact decision trees and random forests, with scikit-learn's interface."""
