-- +goose Up

-- Lots are random, so each index on them costs a large load nearly a page for each patient.
-- A study's state now says where in the charts' key to look for the next random one.
DROP INDEX study_charts_undrawn;
