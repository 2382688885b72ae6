package serve

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/runs"
)

// maxPage is below the store's, since each run is listed whole.
const maxPage = 200

type runPage struct {
	Runs []runs.Summary `json:"runs"`
	Next string         `json:"next,omitempty"`
}

func (s *Server) listRuns(w http.ResponseWriter, r *http.Request) error {
	query, err := s.queryOf(r)
	if err != nil {
		return err
	}
	found, next, err := s.list(r.Context(), query)
	if err != nil {
		return err
	}
	page := runPage{Runs: make([]runs.Summary, len(found)), Next: next}
	for i, run := range found {
		page.Runs[i] = runs.Summarise(&run.Result)
	}
	writeJSON(w, http.StatusOK, page)
	return nil
}

func (s *Server) list(ctx context.Context, query memory.RunQuery) (found []*runs.Run, next string, err error) {
	page, err := memory.ListRuns(ctx, s.store, query)
	if err != nil {
		return nil, "", err
	}
	for _, id := range page.IDs {
		run, err := s.runs.Get(ctx, id)
		switch {
		case errors.Is(err, team.ErrUnknownRun): // it was deleted just now
		case err != nil:
			return nil, "", err
		default:
			found = append(found, run)
		}
	}
	return found, page.Next, nil
}

// count returns how many runs a query selects in all its pages.
func (s *Server) count(ctx context.Context, query memory.RunQuery) (total int, err error) {
	query.Limit, query.After = memory.MaxPage, ""
	for {
		page, err := memory.ListRuns(ctx, s.store, query)
		total += len(page.IDs)
		if page.Next == "" {
			return total, err
		}
		query.After = page.Next
	}
}

func (s *Server) queryOf(r *http.Request) (memory.RunQuery, error) {
	query, params := s.ownRuns(callerOf(r.Context())), r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(params.Get("limit"), strconv.Itoa(memory.DefaultPage)))
	if err != nil || limit < 1 || limit > maxPage {
		return query, badRequest("limit takes a number from 1 to %d", maxPage)
	}
	query.Limit, query.After = limit, params.Get("after")
	if len(params["label"]) > maxLabels {
		return query, errManyLabels
	}
	for _, label := range params["label"] {
		name, value, ok := strings.Cut(label, "=")
		if !ok {
			return query, badRequest("label takes NAME=VALUE, not %.40q", label)
		}
		query.Labels[ClientLabel+name] = value
	}
	return query, nil
}
