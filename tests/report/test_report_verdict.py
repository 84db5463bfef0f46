"""A report's headline, and its weakest segments, are true of the data."""

import oracle
import polars as pl
import samples
from reading import points, records, said, value


def scored(rows, model):
    return oracle.binary(rows.rename({"churned": "y"}), score=model)


def test_the_headline_names_the_worse_segment_in_plain_words(show, churn, churn_report):
    page, name = show(churn_report), "BR / android_smartphone"
    assert said(page, ".verdict p") == (
        "challenger is better than champion overall, on all 8 metrics tested. "
        f"It is worse in {name} (1 of 18 segments tested)."
    )
    rows = churn.filter(country="BR", device="android_smartphone")
    before, after = (scored(rows, model)["roc_auc"] for model in ("champion", "challenger"))
    assert f"it is worse at ranking cases (ROC AUC {before:.3f} → {after:.3f})" in said(
        page, ".verdict li"
    )
    assert {value(row["name"]) for row in records(page, ".losses")} == {name}


def test_a_constant_score_is_the_weakest_and_two_rows_are_not(show, write, churn):
    broken = pl.when(pl.col("country") == "JP").then(0.0).otherwise("challenger")
    inverted = pl.DataFrame({"country": "XX", "churned": [True, False], "challenger": [0.1, 0.9]})
    rows = pl.concat([churn.with_columns(challenger=broken), inverted], how="diagonal")
    page = show(write(rows, "churned", "challenger", by="country", metrics="roc_auc"))
    assert "challenger is weakest in JP: ROC AUC 0.500" in said(page, "#weakest .finding")
    assert "XX has ROC AUC 0.000 on 2 rows" in said(page, "#weakest .note")
    first, *_, last = points(page, "The weakest")
    assert first.startswith("JP, challenger: 0.500 (no interval)")
    assert last == "XX, challenger: 0.000 (no interval) on 2 rows, too little data to rank"


def test_metrics_that_disagree_are_said_to(show, write, churn):
    rows = churn.with_columns(pl.col("challenger") * 0.4)
    page = show(write(rows, "churned", "challenger", baseline="champion", by="country"))
    headline = said(page, ".verdict")
    assert headline.startswith("The metrics disagree: overall, challenger is worse than champion")
    before, after = scored(rows, "champion"), scored(rows, "challenger")
    for name, title in {"recall": "Recall", "log_loss": "Log loss", "brier": "Brier"}.items():
        assert f"{title} {before[name]:.3f} → {after[name]:.3f}" in said(
            page, ".verdict li >> nth=0"
        )
    assert "better at ranking cases" in headline
    assert f"Could not be tested: Precision {before['precision']:.3f} → undefined." in headline
    # There are more losses than are listed, but no segment goes unnamed.
    assert {value(row["name"]) for row in records(page, ".losses")} == {*rows["country"]}


def test_with_nothing_tested_it_says_so(show, write):
    rows = samples.synthetic(12)
    page = show(write(rows, "y", "t", baseline="s", by="g", metrics="roc_auc"))
    headline = said(page, ".verdict")
    assert headline.startswith("t could not be tested against s overall")
    assert headline.endswith("No segment could be tested.")
    assert "worse" not in headline


def test_features_add_the_slices_that_are_found(show, churn_report):
    [finding] = show(churn_report).locator("#slices .finding").all_inner_texts()
    assert finding.startswith("""Where "country" = 'BR' AND "device" = 'android_smartphone'""")
