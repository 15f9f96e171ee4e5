package console

import (
	"net/http"

	"github.com/sentinel/sentinel/console/internal/figures"
)

func (h *handler) getResources(w http.ResponseWriter, r *http.Request) *failure {
	query, err := figures.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return fail(http.StatusBadRequest, "%v", err)
	}
	writeJSON(w, http.StatusOK, struct {
		Editable bool `json:"editable"`
		figures.Report
	}{h.access.editable(), figures.Read(h.engine, query)})
	return nil
}
