-- scoreframe: classifier metrics as DuckDB macros. Load the files in the order of their names:
--
--     cat sql/*.sql | duckdb my.db
--
-- Names that start with `sf_` are public. Those that start with `_sf_` may change in any release.
--
-- Two idioms recur. `[f(name) FOR name IN [value]][1]` names a value, so that it is computed once.
-- A lambda's parameter is read as `a['b']`, since DuckDB cannot bind `a.b` in every clause.
--
-- This file reads a value of any type as a class or a score. Every branch of a macro must bind for
-- every type, hence TRY_CAST. `typeof` is a constant, so the other branches cost nothing to run.

CREATE OR REPLACE MACRO _sf_real(value) AS TRY_CAST(value AS DOUBLE);

CREATE OR REPLACE MACRO _sf_is_number(value) AS
    regexp_full_match(typeof(value), 'BOOLEAN|FLOAT|DOUBLE|DECIMAL.*\)|U?[A-Z]*INT(EGER)?|"NULL"');

CREATE OR REPLACE MACRO _sf_is_float(value) AS typeof(value) IN ('FLOAT', 'DOUBLE');

CREATE OR REPLACE MACRO _sf_is_wide_integer(value) AS
    typeof(value) IN ('BIGINT', 'UBIGINT', 'HUGEINT', 'UHUGEINT');

CREATE OR REPLACE MACRO _sf_is_nan(value) AS _sf_is_float(value) AND isnan(_sf_real(value));

CREATE OR REPLACE MACRO _sf_is_fractional(value) AS
    regexp_matches(typeof(value), '^(FLOAT|DOUBLE|DECIMAL)') AND _sf_real(value) % 1 <> 0;

-- An argument as a DOUBLE, first rounded to FLOAT if the column that it meets is one. A literal
-- such as 0.7 is a DECIMAL, which only reaches its nearest DOUBLE for certain by way of text.
CREATE OR REPLACE MACRO _sf_in_precision_of(value, argument) AS CASE
    WHEN typeof(value) = 'FLOAT' THEN coalesce(TRY_CAST(argument AS FLOAT), _sf_real(argument))
    WHEN typeof(argument) LIKE 'DECIMAL%' THEN _sf_real(argument::VARCHAR)
    ELSE _sf_real(argument)
END;

-- score >= threshold. A DOUBLE cannot tell the widest integers apart, so they break its ties.
CREATE OR REPLACE MACRO _sf_passes(score, threshold) AS CASE
    WHEN _sf_is_wide_integer(score) AND _sf_real(score) = _sf_real(threshold)
        THEN TRY_CAST(score AS HUGEINT) >= TRY_CAST(threshold AS HUGEINT)
    ELSE _sf_real(score) >= _sf_in_precision_of(score, threshold)
END;

-- One spelling for each class, whatever its type: true, 1 and 1.0 are all '1'.
CREATE OR REPLACE MACRO _sf_class_text(value) AS CASE
    WHEN _sf_is_number(value) AND _sf_real(value) % 1 = 0 THEN TRY_CAST(value AS HUGEINT)::VARCHAR
    ELSE value::VARCHAR
END;

-- An argument that names a class of a numeric column, as text that casts to a number.
CREATE OR REPLACE MACRO _sf_number_text(argument) AS
    CASE lower(argument::VARCHAR)
        WHEN 'true' THEN '1'
        WHEN 'false' THEN '0'
        ELSE argument::VARCHAR
    END;

CREATE OR REPLACE MACRO _sf_is_positive(value, positive) AS CASE
    WHEN positive IS NULL THEN _sf_real(value) = 1
    WHEN NOT _sf_is_number(value) THEN value::VARCHAR COLLATE C = positive::VARCHAR COLLATE C
    WHEN _sf_real(value) IS DISTINCT FROM _sf_in_precision_of(value, _sf_number_text(positive))
        THEN false
    WHEN _sf_is_wide_integer(value)
        THEN TRY_CAST(value AS HUGEINT) = TRY_CAST(_sf_number_text(positive) AS HUGEINT)
    ELSE true
END;

-- Whether a model calls a row positive. Without a threshold, its prediction is a hard label.
CREATE OR REPLACE MACRO _sf_is_called(prediction, threshold, positive) AS CASE
    WHEN threshold IS NULL THEN _sf_is_positive(prediction, positive)
    ELSE _sf_passes(prediction, threshold)
END;

-- A key that no collation can merge with another, or reorder.
CREATE OR REPLACE MACRO _sf_exact(key) AS
    {bytes: if(typeof(key) = 'VARCHAR', encode(key::VARCHAR), NULL), value: key};
