"""Rebuild the sample files: `python data/make.py`. Needs the `test` extra."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit, logit, ndtr
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

FOLDER = Path(__file__).parent
SEED = 0
SPREAD = 1.6  # of the synthetic tables' true risk, in log-odds
MODELS = {
    "logistic": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
    "forest": RandomForestClassifier(n_estimators=200, random_state=SEED),
    "boosting": HistGradientBoostingClassifier(max_iter=60, random_state=SEED),
}


def out_of_fold(features, labels):
    """Each row's fold, and its class probabilities from each model fitted on the other folds."""
    fold = np.zeros(len(labels), dtype=int)
    splits = StratifiedKFold(5, shuffle=True, random_state=SEED).split(features, labels)
    for number, (_, held_out) in enumerate(splits, start=1):
        fold[held_out] = number
    cv = PredefinedSplit(fold)
    return fold, {
        name: cross_val_predict(model, features, labels, cv=cv, method="predict_proba").round(6)
        for name, model in MODELS.items()
    }


def breast_cancer():
    source = load_breast_cancer()
    feature = dict(zip(source.feature_names, source.data.T, strict=True))
    malignant = 1 - source.target  # scikit-learn codes benign as 1
    fold, probabilities = out_of_fold(source.data, malignant)
    radius, texture = feature["mean radius"], feature["mean texture"]
    return pl.DataFrame(
        {
            "malignant": malignant,
            **{name: matrix[:, 1] for name, matrix in probabilities.items()},
            "size": np.select([radius < 13, radius < 15], ["small", "medium"], "large"),
            "texture": np.where(texture < np.median(texture), "smooth", "coarse"),
            "fold": fold,
        }
    )


def digits():
    source = load_digits()
    fold, probabilities = out_of_fold(source.data, source.target)
    predicted = {name: matrix.argmax(axis=1) for name, matrix in probabilities.items()}
    by_class = {
        f"{name}_{digit}": matrix[:, digit]
        for name, matrix in probabilities.items()
        for digit in range(10)
    }
    return pl.DataFrame({"digit": source.target, **predicted, **by_class, "fold": fold})


def chance_seen(base, blurred_risk, noise):
    """The chance of the outcome, as a model that sees the risk through this much noise puts it."""
    trust = SPREAD**2 / (SPREAD**2 + noise**2)
    # Averaging over the risk that stays unseen pulls the probability towards a half.
    flattening = np.sqrt(1 + np.pi / 8 * trust * noise**2)
    return expit((base + trust * blurred_risk) / flattening).round(4)


def churn(rows=60_000, weeks=12):
    random = np.random.default_rng(SEED)
    countries = ["BR", "DE", "FR", "IN", "JP", "US"]
    country = random.choice(countries, rows, p=[0.16, 0.14, 0.1, 0.2, 0.1, 0.3])
    device = random.choice(["android", "ios", "web"], rows, p=[0.45, 0.35, 0.2])
    week = random.integers(weeks, size=rows)
    base = logit(0.12) + 0.3 * (device == "web") - 0.4 * (country == "JP")
    risk = random.normal(0, SPREAD, rows)
    churned = random.random(rows) < expit(base + risk)

    def score(noise):
        return chance_seen(base, risk + random.normal(0, noise, rows), noise)

    regressed = (country == "BR") & (device == "android")
    is_late = random.random(rows) < np.select([week == weeks - 1, week == weeks - 2], [0.5, 0.15])
    return (
        pl.DataFrame(
            {
                "country": country,
                "device": device,
                "week": [date(2025, 1, 6) + timedelta(weeks=int(number)) for number in week],
                "weight": random.choice([1.0, 2.0, 4.0], rows, p=[0.6, 0.3, 0.1]),
                "churned": churned,
                "champion": score(1.3),
                "challenger": score(np.where(regressed, 2.6, 0.9)),
            }
        )
        .with_columns(churned=pl.when(~pl.Series(is_late)).then("churned"))
        .sort("week", maintain_order=True)
    )


def loans(customers=5_000):
    random = np.random.default_rng(SEED)
    counts = np.minimum(random.geometric(np.where(random.random(customers) < 0.1, 0.08, 0.5)), 40)
    customer = np.repeat(np.arange(customers), counts)
    group = random.choice(list("ABCD"), customers, p=[0.6, 0.27, 0.124, 0.006])[customer]
    product = random.choice(["card", "car", "personal"], len(customer), p=[0.5, 0.2, 0.3])

    def noise():
        """Standard normal, and mostly shared by the loans of one customer."""
        shared, own = random.normal(size=customers)[customer], random.normal(size=len(customer))
        return np.sqrt(0.8) * shared + np.sqrt(0.2) * own

    base = logit(0.08) + 0.4 * (product == "personal") - 0.4 * (product == "car")
    risk = SPREAD * noise()
    defaulted = ndtr(noise()) < expit(base + risk)

    def score(blur):
        blur = np.where(group == "C", 3.0, 1.0) * blur
        return chance_seen(base, risk + blur * noise(), blur)

    return pl.DataFrame(
        {
            "customer": customer + 1,
            "group": group,
            "product": product,
            "cutoff": np.select([product == "car", product == "card"], [0.3, 0.2], 0.25),
            "defaulted": defaulted.astype(np.int8),
            "scorecard": score(1.5),
            "challenger": score(0.9),
        }
    )


if __name__ == "__main__":
    breast_cancer().write_csv(FOLDER / "breast_cancer.csv", float_scientific=False)
    digits().write_csv(FOLDER / "digits.csv", float_scientific=False)
    churn().write_parquet(FOLDER / "churn.parquet")
    loans().write_parquet(FOLDER / "loans.parquet")
