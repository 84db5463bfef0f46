-- What the table macros know of each metric. Its calls have slots for its `place` among
-- the metrics, its `arguments`, and the `side` of a test. `preset` is the argument of a
-- metric that is named without one.
--
-- `python -m scripts.write_sql` writes this file from the definitions in Python.

CREATE OR REPLACE MACRO _sf_definitions() AS $${
  "tp": {
    "name": "tp",
    "direction": 1,
    "kind": "count",
    "rule": "calls",
    "has_interval": false,
    "reads_threshold": true
  },
  "fp": {
    "name": "fp",
    "direction": -1,
    "kind": "count",
    "rule": "calls",
    "has_interval": false,
    "reads_threshold": true
  },
  "fn": {
    "name": "fn",
    "direction": -1,
    "kind": "count",
    "rule": "calls",
    "has_interval": false,
    "reads_threshold": true
  },
  "tn": {
    "name": "tn",
    "direction": 1,
    "kind": "count",
    "rule": "calls",
    "has_interval": false,
    "reads_threshold": true
  },
  "accuracy": {
    "name": "accuracy",
    "direction": 1,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_accuracy({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_accuracy_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "precision": {
    "name": "precision",
    "direction": 1,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_precision({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_precision_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "recall": {
    "name": "recall",
    "direction": 1,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_recall({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_recall_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "f1": {
    "name": "f1",
    "direction": 1,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_f1({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_f1_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "fbeta": {
    "name": "fbeta",
    "direction": 1,
    "parameters": [
      {
        "name": "beta",
        "lowest": 0,
        "highest": 1e+100,
        "is_whole": false,
        "must_be": "finite and >= 0"
      }
    ],
    "usage": "'fbeta@2'",
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_fbeta({side}tp, {side}fp, {side}fn, {side}tn, {arguments})",
    "influence": "_sf_fbeta_influence({side}tp, {side}fp, {side}fn, {side}tn, {arguments})"
  },
  "jaccard": {
    "name": "jaccard",
    "direction": 1,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_jaccard({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_jaccard_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "specificity": {
    "name": "specificity",
    "direction": 1,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_specificity({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_specificity_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "npv": {
    "name": "npv",
    "direction": 1,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_npv({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_npv_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "fpr": {
    "name": "fpr",
    "direction": -1,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_fpr({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_fpr_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "fnr": {
    "name": "fnr",
    "direction": -1,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_fnr({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_fnr_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "false_discovery_rate": {
    "name": "false_discovery_rate",
    "direction": -1,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_false_discovery_rate({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_false_discovery_rate_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "false_omission_rate": {
    "name": "false_omission_rate",
    "direction": -1,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_false_omission_rate({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_false_omission_rate_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "balanced_accuracy": {
    "name": "balanced_accuracy",
    "direction": 1,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_balanced_accuracy({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_balanced_accuracy_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "youden_j": {
    "name": "youden_j",
    "direction": 1,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_youden_j({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_youden_j_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "mcc": {
    "name": "mcc",
    "direction": 1,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_mcc({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_mcc_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "kappa": {
    "name": "kappa",
    "direction": 1,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_kappa({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_kappa_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "positive_likelihood_ratio": {
    "name": "positive_likelihood_ratio",
    "direction": 1,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_positive_likelihood_ratio({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_positive_likelihood_ratio_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "negative_likelihood_ratio": {
    "name": "negative_likelihood_ratio",
    "direction": -1,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_negative_likelihood_ratio({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_negative_likelihood_ratio_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "lift": {
    "name": "lift",
    "direction": 1,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_lift({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_lift_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "selection_rate": {
    "name": "selection_rate",
    "direction": 0,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": true,
    "value": "_sf_selection_rate({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_selection_rate_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "positive_rate": {
    "name": "positive_rate",
    "direction": 0,
    "kind": "threshold",
    "rule": "calls",
    "term": "called",
    "has_interval": true,
    "reads_threshold": false,
    "value": "_sf_positive_rate({side}tp, {side}fp, {side}fn, {side}tn)",
    "influence": "_sf_positive_rate_influence({side}tp, {side}fp, {side}fn, {side}tn)"
  },
  "roc_auc": {
    "name": "roc_auc",
    "direction": 1,
    "kind": "ranking",
    "rule": "scores",
    "term": "rank_{place}",
    "has_interval": true,
    "reads_threshold": false,
    "value": "_sf_roc_auc({side}reduced_{place}, positives, negatives)",
    "influence": "_sf_roc_auc_influence({side}rank_{place}_positive_sum, {side}rank_{place}_negative_sum, positives, negatives, {side}reduced_{place})",
    "sweep": {
      "columns": [
        "_sf_roc_auc_reduced_at(fp, fp_above, negatives) AS {side}reduced_{place}"
      ],
      "sums": [
        "sum(positive * {side}reduced_{place}) AS {side}reduced_{place}"
      ]
    },
    "interval_sweep": {
      "columns": [
        "if(is_positive, _sf_roc_auc_positive_at(fp, fp_above, negatives), _sf_roc_auc_negative_at(tp, tp_above, positives)) AS {side}rank_{place}"
      ],
      "sums": [
        "sum(positive * {side}rank_{place}) AS {side}rank_{place}_positive_sum",
        "sum(negative * {side}rank_{place}) AS {side}rank_{place}_negative_sum"
      ]
    }
  },
  "gini": {
    "name": "gini",
    "direction": 1,
    "kind": "ranking",
    "rule": "scores",
    "term": "rank_{place}",
    "has_interval": true,
    "reads_threshold": false,
    "value": "_sf_gini({side}reduced_{place}, positives, negatives)",
    "influence": "_sf_gini_influence({side}rank_{place}_positive_sum, {side}rank_{place}_negative_sum, positives, negatives, {side}reduced_{place})",
    "sweep": {
      "columns": [
        "_sf_gini_reduced_at(fp, fp_above, negatives) AS {side}reduced_{place}"
      ],
      "sums": [
        "sum(positive * {side}reduced_{place}) AS {side}reduced_{place}"
      ]
    },
    "interval_sweep": {
      "columns": [
        "if(is_positive, _sf_gini_positive_at(fp, fp_above, negatives), _sf_gini_negative_at(tp, tp_above, positives)) AS {side}rank_{place}"
      ],
      "sums": [
        "sum(positive * {side}rank_{place}) AS {side}rank_{place}_positive_sum",
        "sum(negative * {side}rank_{place}) AS {side}rank_{place}_negative_sum"
      ]
    }
  },
  "average_precision": {
    "name": "average_precision",
    "direction": 1,
    "kind": "ranking",
    "rule": "scores",
    "term": "rank_{place}",
    "has_interval": true,
    "reads_threshold": false,
    "value": "_sf_average_precision({side}reduced_{place}, positives, negatives)",
    "influence": "_sf_average_precision_influence({side}rank_{place}_positive_sum, {side}rank_{place}_negative_sum, positives, negatives, {side}reduced_{place}, {side}wary_{place})",
    "sweep": {
      "columns": [
        "_sf_average_precision_reduced_at(tp, fp) AS {side}reduced_{place}"
      ],
      "sums": [
        "sum(positive * {side}reduced_{place}) AS {side}reduced_{place}"
      ]
    },
    "interval_sweep": {
      "columns": [
        "_sf_average_precision_wary_at(tp, fp, typical_negative) AS {side}wary_{place}",
        "if(is_positive, _sf_average_precision_positive_at(tp, fp, lookup_lift_below_{place}), _sf_average_precision_negative_at(lookup_drag_below_{place})) AS {side}rank_{place}"
      ],
      "sums": [
        "sum(positive * {side}wary_{place}) AS {side}wary_{place}",
        "sum(positive * {side}rank_{place}) AS {side}rank_{place}_positive_sum",
        "sum(negative * {side}rank_{place}) AS {side}rank_{place}_negative_sum"
      ],
      "lookups": [
        "sum(if(positive > 0, positive * _sf_average_precision_lift_at(tp, fp), 0)) OVER at_or_below AS lookup_lift_below_{place}",
        "sum(if(positive > 0, positive * _sf_average_precision_drag_at(tp, fp, typical_negative), 0)) OVER at_or_below AS lookup_drag_below_{place}"
      ]
    }
  },
  "ks": {
    "name": "ks",
    "direction": 1,
    "kind": "ranking",
    "rule": "scores",
    "term": "rank_{place}",
    "has_interval": true,
    "reads_threshold": false,
    "value": "_sf_ks({side}reduced_{place}, positives, negatives)",
    "influence": "_sf_ks_influence({side}rank_{place}_positive_sum, {side}rank_{place}_negative_sum, positives, negatives, {side}reduced_{place}, {side}noise_{place})",
    "sweep": {
      "columns": [
        "_sf_ks_reduced_at(tp, fp, tp_above, fp_above, positives, negatives) AS {side}reduced_{place}"
      ],
      "sums": [
        "max(if(positive > 0, {side}reduced_{place}, NULL)) AS {side}reduced_{place}"
      ]
    },
    "interval_sweep": {
      "columns": [
        "_sf_ks_noise_at(positives, negatives, typical_positive, typical_negative) AS {side}noise_{place}",
        "if(is_positive, _sf_ks_positive_at(tp, tp_above, lookup_cut_{place}), _sf_ks_negative_at(tp, tp_above, lookup_cut_{place})) AS {side}rank_{place}"
      ],
      "sums": [
        "max(if(positive > 0, {side}noise_{place}, NULL)) AS {side}noise_{place}",
        "sum(positive * {side}rank_{place}) AS {side}rank_{place}_positive_sum",
        "sum(negative * {side}rank_{place}) AS {side}rank_{place}_negative_sum"
      ],
      "lookups": [
        "(max(_sf_cut_by(positive, _sf_ks_merit_at(tp, fp, tp_above, fp_above, positives, negatives), _sf_ks_cut_at(tp, fp, tp_above, fp_above, positives, negatives))) OVER whole)[2] AS lookup_cut_{place}"
      ]
    }
  },
  "partial_auc": {
    "name": "partial_auc",
    "direction": 1,
    "parameters": [
      {
        "name": "max_fpr",
        "lowest": 1e-300,
        "highest": 1,
        "is_whole": false,
        "must_be": "above 0 and at most 1"
      }
    ],
    "usage": "'partial_auc@0.1'",
    "kind": "ranking",
    "rule": "scores",
    "term": "rank_{place}",
    "has_interval": true,
    "reads_threshold": false,
    "value": "_sf_partial_auc({side}reduced_{place}, positives, negatives, {arguments})",
    "influence": "_sf_partial_auc_influence({side}rank_{place}_positive_sum, {side}rank_{place}_negative_sum, positives, negatives, {side}reduced_{place}, {side}beyond_{place}, {arguments})",
    "sweep": {
      "columns": [
        "_sf_partial_auc_reduced_at(fp, fp_above, negatives, {arguments}) AS {side}reduced_{place}"
      ],
      "sums": [
        "sum(positive * {side}reduced_{place}) AS {side}reduced_{place}"
      ]
    },
    "interval_sweep": {
      "columns": [
        "_sf_partial_auc_beyond_at(negatives, typical_negative, {arguments}) AS {side}beyond_{place}",
        "if(is_positive, _sf_partial_auc_positive_at(fp, fp_above, negatives, {arguments}), _sf_partial_auc_negative_at(tp, fp, tp_above, fp_above, positives, negatives, lookup_within_below_{place}, {arguments})) AS {side}rank_{place}"
      ],
      "sums": [
        "max(if(positive > 0, {side}beyond_{place}, NULL)) AS {side}beyond_{place}",
        "sum(positive * {side}rank_{place}) AS {side}rank_{place}_positive_sum",
        "sum(negative * {side}rank_{place}) AS {side}rank_{place}_negative_sum"
      ],
      "lookups": [
        "sum(if(positive > 0, positive * _sf_partial_auc_within_at(fp, fp_above, negatives, {arguments}), 0)) OVER at_or_below AS lookup_within_below_{place}"
      ]
    }
  },
  "recall_at_fpr": {
    "name": "recall_at_fpr",
    "direction": 1,
    "parameters": [
      {
        "name": "max_fpr",
        "lowest": 0,
        "highest": 1,
        "is_whole": false,
        "must_be": "from 0 to 1"
      }
    ],
    "usage": "'recall_at_fpr@0.01'",
    "kind": "ranking",
    "rule": "scores",
    "term": "rank_{place}",
    "has_interval": true,
    "reads_threshold": false,
    "value": "_sf_recall_at_fpr({side}reduced_{place}, positives, negatives, {arguments})",
    "influence": "_sf_recall_at_fpr_influence({side}rank_{place}_positive_sum, {side}rank_{place}_negative_sum, positives, negatives, {side}reduced_{place}, {side}looser_{place}, {side}stricter_{place}, {side}per_window_{place}, {side}leap_{place}, {arguments})",
    "sweep": {
      "columns": [
        "_sf_recall_at_fpr_reduced_at(tp, fp, positives, negatives, {arguments}) AS {side}reduced_{place}"
      ],
      "sums": [
        "max(if(positive > 0, {side}reduced_{place}, NULL)) AS {side}reduced_{place}"
      ]
    },
    "interval_sweep": {
      "columns": [
        "_sf_recall_at_fpr_looser_at(tp, fp, positives, negatives, typical_negative, {arguments}) AS {side}looser_{place}",
        "_sf_recall_at_fpr_stricter_at(tp, fp, positives, negatives, typical_negative, {arguments}) AS {side}stricter_{place}",
        "_sf_recall_at_fpr_per_window_at(fp, negatives, typical_negative, {arguments}) AS {side}per_window_{place}",
        "_sf_recall_at_fpr_leap_at(tp, fp, tp_above, fp_above, positives, negatives, typical_negative, {arguments}) AS {side}leap_{place}",
        "if(is_positive, _sf_recall_at_fpr_positive_at(tp_above, lookup_cut_{place}, {arguments}), _sf_recall_at_fpr_negative_at(tp_above, lookup_cut_{place}, {arguments})) AS {side}rank_{place}"
      ],
      "sums": [
        "max(if(positive > 0, {side}looser_{place}, NULL)) AS {side}looser_{place}",
        "max(if(positive > 0, {side}stricter_{place}, NULL)) AS {side}stricter_{place}",
        "max(if(positive > 0, {side}per_window_{place}, NULL)) AS {side}per_window_{place}",
        "max(if(positive > 0, {side}leap_{place}, NULL)) AS {side}leap_{place}",
        "sum(positive * {side}rank_{place}) AS {side}rank_{place}_positive_sum",
        "sum(negative * {side}rank_{place}) AS {side}rank_{place}_negative_sum"
      ],
      "lookups": [
        "(max(_sf_cut_by(positive, _sf_recall_at_fpr_merit_at(tp, fp, positives, negatives, {arguments}), _sf_recall_at_fpr_cut_at(tp, tp_above, {arguments}))) OVER whole)[2] AS lookup_cut_{place}"
      ]
    }
  },
  "recall_at_precision": {
    "name": "recall_at_precision",
    "direction": 1,
    "parameters": [
      {
        "name": "min_precision",
        "lowest": 0,
        "highest": 1,
        "is_whole": false,
        "must_be": "from 0 to 1"
      }
    ],
    "usage": "'recall_at_precision@0.9'",
    "kind": "ranking",
    "rule": "scores",
    "term": "rank_{place}",
    "has_interval": true,
    "reads_threshold": false,
    "value": "_sf_recall_at_precision({side}reduced_{place}, positives, negatives, {arguments})",
    "influence": "_sf_recall_at_precision_influence({side}rank_{place}_positive_sum, {side}rank_{place}_negative_sum, positives, negatives, {side}reduced_{place}, {side}looser_{place}, {side}stricter_{place}, {side}per_window_{place}, {side}leap_{place}, {arguments})",
    "sweep": {
      "columns": [
        "_sf_recall_at_precision_reduced_at(tp, fp, positives, {arguments}) AS {side}reduced_{place}"
      ],
      "sums": [
        "max(if(positive > 0, {side}reduced_{place}, NULL)) AS {side}reduced_{place}"
      ]
    },
    "interval_sweep": {
      "columns": [
        "_sf_recall_at_precision_looser_at(tp, fp, positives, typical_positive, typical_negative, {arguments}) AS {side}looser_{place}",
        "_sf_recall_at_precision_stricter_at(tp, fp, positives, typical_positive, typical_negative, {arguments}) AS {side}stricter_{place}",
        "_sf_recall_at_precision_per_window_at(tp, fp, typical_positive, typical_negative, {arguments}) AS {side}per_window_{place}",
        "_sf_recall_at_precision_leap_at(tp, fp, tp_above, fp_above, positives, typical_positive, typical_negative, {arguments}) AS {side}leap_{place}",
        "if(is_positive, _sf_recall_at_precision_positive_at(tp_above, lookup_cut_{place}, {arguments}), _sf_recall_at_precision_negative_at(tp_above, lookup_cut_{place}, {arguments})) AS {side}rank_{place}"
      ],
      "sums": [
        "max(if(positive > 0, {side}looser_{place}, NULL)) AS {side}looser_{place}",
        "max(if(positive > 0, {side}stricter_{place}, NULL)) AS {side}stricter_{place}",
        "max(if(positive > 0, {side}per_window_{place}, NULL)) AS {side}per_window_{place}",
        "max(if(positive > 0, {side}leap_{place}, NULL)) AS {side}leap_{place}",
        "sum(positive * {side}rank_{place}) AS {side}rank_{place}_positive_sum",
        "sum(negative * {side}rank_{place}) AS {side}rank_{place}_negative_sum"
      ],
      "lookups": [
        "(max(_sf_cut_by(positive, _sf_recall_at_precision_merit_at(tp, fp, positives, {arguments}), _sf_recall_at_precision_cut_at(tp, tp_above, {arguments}))) OVER whole)[2] AS lookup_cut_{place}"
      ]
    }
  },
  "precision_at_recall": {
    "name": "precision_at_recall",
    "direction": 1,
    "parameters": [
      {
        "name": "min_recall",
        "lowest": 0,
        "highest": 1,
        "is_whole": false,
        "must_be": "from 0 to 1"
      }
    ],
    "usage": "'precision_at_recall@0.8'",
    "kind": "ranking",
    "rule": "scores",
    "term": "rank_{place}",
    "has_interval": true,
    "reads_threshold": false,
    "value": "_sf_precision_at_recall({side}reduced_{place}, positives, negatives, {arguments})",
    "influence": "_sf_precision_at_recall_influence({side}rank_{place}_positive_sum, {side}rank_{place}_negative_sum, positives, negatives, {side}reduced_{place}, {side}looser_{place}, {side}stricter_{place}, {side}per_window_{place}, {side}leap_{place}, {arguments})",
    "sweep": {
      "columns": [
        "_sf_precision_at_recall_reduced_at(tp, fp, positives, {arguments}) AS {side}reduced_{place}"
      ],
      "sums": [
        "max(if(positive > 0, {side}reduced_{place}, NULL)) AS {side}reduced_{place}"
      ]
    },
    "interval_sweep": {
      "columns": [
        "_sf_precision_at_recall_looser_at(tp, fp, positives, typical_positive, {arguments}) AS {side}looser_{place}",
        "_sf_precision_at_recall_stricter_at(tp, fp, positives, typical_positive, {arguments}) AS {side}stricter_{place}",
        "_sf_precision_at_recall_per_window_at(tp, positives, typical_positive, {arguments}) AS {side}per_window_{place}",
        "_sf_precision_at_recall_leap_at(tp, fp, tp_above, fp_above, positives, typical_positive, {arguments}) AS {side}leap_{place}",
        "if(is_positive, _sf_precision_at_recall_positive_at(tp_above, lookup_cut_{place}, {arguments}), _sf_precision_at_recall_negative_at(tp_above, lookup_cut_{place}, {arguments})) AS {side}rank_{place}"
      ],
      "sums": [
        "max(if(positive > 0, {side}looser_{place}, NULL)) AS {side}looser_{place}",
        "max(if(positive > 0, {side}stricter_{place}, NULL)) AS {side}stricter_{place}",
        "max(if(positive > 0, {side}per_window_{place}, NULL)) AS {side}per_window_{place}",
        "max(if(positive > 0, {side}leap_{place}, NULL)) AS {side}leap_{place}",
        "sum(positive * {side}rank_{place}) AS {side}rank_{place}_positive_sum",
        "sum(negative * {side}rank_{place}) AS {side}rank_{place}_negative_sum"
      ],
      "lookups": [
        "(max(_sf_cut_by(positive, _sf_precision_at_recall_merit_at(tp, fp, positives, {arguments}), _sf_precision_at_recall_cut_at(tp, tp_above, {arguments}))) OVER whole)[2] AS lookup_cut_{place}"
      ]
    }
  },
  "precision_at_top": {
    "name": "precision_at_top",
    "direction": 1,
    "parameters": [
      {
        "name": "k",
        "lowest": 1,
        "highest": 1000000000000000,
        "is_whole": true,
        "must_be": "a whole number >= 1 and <= 1,000,000,000,000,000"
      },
      {
        "name": "share",
        "lowest": 1e-300,
        "highest": 1,
        "is_whole": false,
        "must_be": "above 0 and at most 1"
      }
    ],
    "usage": "'precision_at_top@100' or 'precision_at_top@5%'",
    "kind": "ranking",
    "rule": "scores",
    "term": "rank_{place}",
    "has_interval": true,
    "reads_threshold": false,
    "value": "_sf_precision_at_top({side}reduced_{place}, positives, negatives, {arguments})",
    "influence": "_sf_precision_at_top_influence({side}rank_{place}_positive_sum, {side}rank_{place}_negative_sum, positives, negatives, {side}reduced_{place}, {side}looser_{place}, {side}stricter_{place}, {side}per_window_{place}, {arguments})",
    "sweep": {
      "columns": [
        "_sf_precision_at_top_reduced_at(tp, fp, tp_above, fp_above, positives, negatives, {arguments}) AS {side}reduced_{place}"
      ],
      "sums": [
        "sum(positive * {side}reduced_{place}) AS {side}reduced_{place}"
      ]
    },
    "interval_sweep": {
      "columns": [
        "_sf_precision_at_top_looser_at(tp, fp, tp_above, fp_above, positives, negatives, typical_positive, typical_negative, {arguments}) AS {side}looser_{place}",
        "_sf_precision_at_top_stricter_at(tp, fp, tp_above, fp_above, positives, negatives, typical_positive, typical_negative, {arguments}) AS {side}stricter_{place}",
        "_sf_precision_at_top_per_window_at(tp, fp, tp_above, fp_above, positives, negatives, typical_positive, typical_negative, {arguments}) AS {side}per_window_{place}",
        "if(is_positive, _sf_precision_at_top_positive_at(tp, fp, tp_above, fp_above, positives, negatives, {arguments}), _sf_precision_at_top_negative_at(tp, fp, tp_above, fp_above, positives, negatives, lookup_cut_{place}, {arguments})) AS {side}rank_{place}"
      ],
      "sums": [
        "sum(positive * {side}looser_{place}) AS {side}looser_{place}",
        "sum(positive * {side}stricter_{place}) AS {side}stricter_{place}",
        "max(if(positive > 0, {side}per_window_{place}, NULL)) AS {side}per_window_{place}",
        "sum(positive * {side}rank_{place}) AS {side}rank_{place}_positive_sum",
        "sum(negative * {side}rank_{place}) AS {side}rank_{place}_negative_sum"
      ],
      "lookups": [
        "(max(_sf_cut_by(positive, _sf_precision_at_top_merit_at(tp, fp, tp_above, fp_above, positives, negatives, {arguments}), _sf_precision_at_top_cut_at(tp, tp_above, {arguments}))) OVER whole)[2] AS lookup_cut_{place}"
      ]
    }
  },
  "recall_at_top": {
    "name": "recall_at_top",
    "direction": 1,
    "parameters": [
      {
        "name": "k",
        "lowest": 1,
        "highest": 1000000000000000,
        "is_whole": true,
        "must_be": "a whole number >= 1 and <= 1,000,000,000,000,000"
      },
      {
        "name": "share",
        "lowest": 1e-300,
        "highest": 1,
        "is_whole": false,
        "must_be": "above 0 and at most 1"
      }
    ],
    "usage": "'recall_at_top@100' or 'recall_at_top@5%'",
    "kind": "ranking",
    "rule": "scores",
    "term": "rank_{place}",
    "has_interval": true,
    "reads_threshold": false,
    "value": "_sf_recall_at_top({side}reduced_{place}, positives, negatives, {arguments})",
    "influence": "_sf_recall_at_top_influence({side}rank_{place}_positive_sum, {side}rank_{place}_negative_sum, positives, negatives, {side}reduced_{place}, {side}looser_{place}, {side}stricter_{place}, {side}per_window_{place}, {arguments})",
    "sweep": {
      "columns": [
        "_sf_recall_at_top_reduced_at(tp, fp, tp_above, fp_above, positives, negatives, {arguments}) AS {side}reduced_{place}"
      ],
      "sums": [
        "sum(positive * {side}reduced_{place}) AS {side}reduced_{place}"
      ]
    },
    "interval_sweep": {
      "columns": [
        "_sf_recall_at_top_looser_at(tp, fp, tp_above, fp_above, positives, negatives, typical_positive, typical_negative, {arguments}) AS {side}looser_{place}",
        "_sf_recall_at_top_stricter_at(tp, fp, tp_above, fp_above, positives, negatives, typical_positive, typical_negative, {arguments}) AS {side}stricter_{place}",
        "_sf_recall_at_top_per_window_at(tp, fp, tp_above, fp_above, positives, negatives, typical_positive, typical_negative, {arguments}) AS {side}per_window_{place}",
        "if(is_positive, _sf_recall_at_top_positive_at(tp, fp, tp_above, fp_above, positives, negatives, {arguments}), _sf_recall_at_top_negative_at(tp, fp, tp_above, fp_above, positives, negatives, lookup_cut_{place}, {arguments})) AS {side}rank_{place}"
      ],
      "sums": [
        "sum(positive * {side}looser_{place}) AS {side}looser_{place}",
        "sum(positive * {side}stricter_{place}) AS {side}stricter_{place}",
        "max(if(positive > 0, {side}per_window_{place}, NULL)) AS {side}per_window_{place}",
        "sum(positive * {side}rank_{place}) AS {side}rank_{place}_positive_sum",
        "sum(negative * {side}rank_{place}) AS {side}rank_{place}_negative_sum"
      ],
      "lookups": [
        "(max(_sf_cut_by(positive, _sf_recall_at_top_merit_at(tp, fp, tp_above, fp_above, positives, negatives, {arguments}), _sf_recall_at_top_cut_at(tp, tp_above, {arguments}))) OVER whole)[2] AS lookup_cut_{place}"
      ]
    }
  },
  "log_loss": {
    "name": "log_loss",
    "direction": -1,
    "kind": "probability",
    "rule": "probabilities",
    "term": "loss",
    "summed": "loss",
    "has_interval": true,
    "reads_threshold": false,
    "value": "_sf_log_loss({side}loss_positive_sum, {side}loss_negative_sum, positives, negatives)",
    "influence": "_sf_log_loss_influence({side}loss_positive_sum, {side}loss_negative_sum, positives, negatives)"
  },
  "balanced_log_loss": {
    "name": "balanced_log_loss",
    "direction": -1,
    "kind": "probability",
    "rule": "probabilities",
    "term": "loss",
    "summed": "loss",
    "has_interval": true,
    "reads_threshold": false,
    "value": "_sf_balanced_log_loss({side}loss_positive_sum, {side}loss_negative_sum, positives, negatives)",
    "influence": "_sf_balanced_log_loss_influence({side}loss_positive_sum, {side}loss_negative_sum, positives, negatives)"
  },
  "normalized_entropy": {
    "name": "normalized_entropy",
    "direction": -1,
    "kind": "probability",
    "rule": "probabilities",
    "term": "loss",
    "summed": "loss",
    "has_interval": true,
    "reads_threshold": false,
    "value": "_sf_normalized_entropy({side}loss_positive_sum, {side}loss_negative_sum, positives, negatives)",
    "influence": "_sf_normalized_entropy_influence({side}loss_positive_sum, {side}loss_negative_sum, positives, negatives)"
  },
  "brier": {
    "name": "brier",
    "direction": -1,
    "kind": "probability",
    "rule": "probabilities",
    "term": "squared_error",
    "summed": "squared_error",
    "has_interval": true,
    "reads_threshold": false,
    "value": "_sf_brier({side}squared_error_positive_sum, {side}squared_error_negative_sum, positives, negatives)",
    "influence": "_sf_brier_influence({side}squared_error_positive_sum, {side}squared_error_negative_sum, positives, negatives)"
  },
  "brier_skill": {
    "name": "brier_skill",
    "direction": 1,
    "kind": "probability",
    "rule": "probabilities",
    "term": "squared_error",
    "summed": "squared_error",
    "has_interval": true,
    "reads_threshold": false,
    "value": "_sf_brier_skill({side}squared_error_positive_sum, {side}squared_error_negative_sum, positives, negatives)",
    "influence": "_sf_brier_skill_influence({side}squared_error_positive_sum, {side}squared_error_negative_sum, positives, negatives)"
  },
  "calibration_ratio": {
    "name": "calibration_ratio",
    "direction": 0,
    "kind": "probability",
    "rule": "probabilities",
    "term": "probability",
    "summed": "probability",
    "has_interval": true,
    "reads_threshold": false,
    "value": "_sf_calibration_ratio({side}probability_positive_sum, {side}probability_negative_sum, positives, negatives)",
    "influence": "_sf_calibration_ratio_influence({side}probability_positive_sum, {side}probability_negative_sum, positives, negatives)"
  },
  "calibration_error": {
    "name": "calibration_error",
    "direction": -1,
    "parameters": [
      {
        "name": "bins",
        "lowest": 1,
        "highest": 1000000000000000,
        "is_whole": true,
        "must_be": "a whole number >= 1 and <= 1,000,000,000,000,000"
      }
    ],
    "usage": "'calibration_error@20'",
    "preset": "10",
    "kind": "probability",
    "rule": "probabilities",
    "has_interval": false,
    "reads_threshold": false,
    "value": "_sf_calibration_error({side}reduced_{place}, positives, negatives, {arguments})",
    "family": "SELECT segment, reduced AS reduced_{place} FROM _sf_calibration_gap('_sf_unswept', {arguments})"
  }
}$$::JSON;

CREATE OR REPLACE MACRO _sf_definition(defined) AS
    from_json(defined, '{
      "name": "VARCHAR",
      "kind": "VARCHAR",
      "rule": "VARCHAR",
      "term": "VARCHAR",
      "summed": "VARCHAR",
      "value": "VARCHAR",
      "influence": "VARCHAR",
      "family": "VARCHAR",
      "usage": "VARCHAR",
      "preset": "VARCHAR",
      "parameters": [
        {
          "name": "VARCHAR",
          "lowest": "DOUBLE",
          "highest": "DOUBLE",
          "is_whole": "BOOLEAN",
          "must_be": "VARCHAR"
        }
      ],
      "has_interval": "BOOLEAN",
      "reads_threshold": "BOOLEAN",
      "direction": "INTEGER",
      "sweep": {"columns": ["VARCHAR"], "sums": ["VARCHAR"], "lookups": ["VARCHAR"]},
      "interval_sweep": {"columns": ["VARCHAR"], "sums": ["VARCHAR"], "lookups": ["VARCHAR"]}
    }');

CREATE OR REPLACE MACRO _sf_default_metrics(is_hard) AS CASE
    WHEN is_hard THEN ['tp', 'fp', 'fn', 'tn', 'accuracy', 'precision', 'recall', 'f1']
    ELSE [
        'tp',
        'fp',
        'fn',
        'tn',
        'accuracy',
        'precision',
        'recall',
        'f1',
        'roc_auc',
        'average_precision',
        'log_loss',
        'brier'
    ]
END;

-- What other libraries call them. These are not accepted, but an error knows them.
CREATE OR REPLACE MACRO _sf_synonyms() AS $${
  "sensitivity": "recall",
  "tpr": "recall",
  "true_positive_rate": "recall",
  "hit_rate": "recall",
  "auc": "roc_auc",
  "auroc": "roc_auc",
  "auc_roc": "roc_auc",
  "roc_auc_score": "roc_auc",
  "c_statistic": "roc_auc",
  "ap": "average_precision",
  "pr_auc": "average_precision",
  "auprc": "average_precision",
  "aucpr": "average_precision",
  "ppv": "precision",
  "positive_predictive_value": "precision",
  "tnr": "specificity",
  "true_negative_rate": "specificity",
  "logloss": "log_loss",
  "cross_entropy": "log_loss",
  "mn_log_loss": "log_loss",
  "informedness": "youden_j",
  "j_index": "youden_j",
  "iou": "jaccard",
  "csi": "jaccard",
  "fall_out": "fpr",
  "false_positive_rate": "fpr",
  "miss_rate": "fnr",
  "false_negative_rate": "fnr",
  "prevalence": "positive_rate",
  "base_rate": "positive_rate",
  "ece": "calibration_error",
  "fdr": "false_discovery_rate",
  "pauc": "partial_auc",
  "dice": "f1",
  "f2": "fbeta@2",
  "matthews_corrcoef": "mcc",
  "cohen_kappa": "kappa",
  "detection_prevalence": "selection_rate",
  "sensitivity_at_specificity": "recall_at_fpr@<1 - specificity>",
  "recall_at_specificity": "recall_at_fpr@<1 - specificity>",
  "tpr_at_fpr": "recall_at_fpr",
  "sensitivity_at_fpr": "recall_at_fpr",
  "ppv_at_sensitivity": "precision_at_recall",
  "sensitivity_at_ppv": "recall_at_precision",
  "precision_at_k": "precision_at_top",
  "recall_at_k": "recall_at_top"
}$$::JSON;

CREATE OR REPLACE MACRO _sf_number_pattern() AS '-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?';
