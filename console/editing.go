package console

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/sentinel/sentinel/console/internal/ruleedit"
	"github.com/sentinel/sentinel/runtime/rule"
)

// These routes help the form and the editor to prepare a document. None of them changes anything.

func (h *handler) listRules(w http.ResponseWriter, _ *http.Request) *failure {
	doc, version := h.engine.Document()
	rules, err := ruleedit.List(doc)
	if err != nil {
		return fail(http.StatusInternalServerError, "listing the rules: %v", err)
	}
	writeJSON(w, http.StatusOK, struct {
		Version string          `json:"version"`
		YAML    string          `json:"yaml"`
		Rules   []ruleedit.Rule `json:"rules"`
	}{version, ruleedit.Text(doc), rules})
	return nil
}

func (h *handler) checkRules(w http.ResponseWriter, r *http.Request) *failure {
	doc, failed := readBody(w, r, yamlTypes...)
	if failed != nil {
		return failed
	}
	file, err := rule.Parse("", doc)
	if err != nil {
		return invalid(err)
	}
	writeJSON(w, http.StatusOK, map[string]int{"rules": file.Len()})
	return nil
}

func (h *handler) previewEdit(w http.ResponseWriter, r *http.Request) *failure {
	body, failed := readBody(w, r, "application/json")
	if failed != nil {
		return failed
	}
	var edit ruleedit.Edit
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&edit); err != nil {
		return fail(http.StatusBadRequest, "reading the edit: %v", err)
	}
	doc, _, failed := h.matchedDocument(r)
	if failed != nil {
		return failed
	}

	next, err := ruleedit.Apply(doc, edit)
	if errors.Is(err, ruleedit.ErrUnsafe) {
		return fail(http.StatusConflict, "%v", err)
	} else if err != nil {
		return fail(http.StatusBadRequest, "%v", err)
	}
	if _, err := rule.Parse("", next); err != nil {
		failed := invalid(err)
		keyAt := ruleedit.Keys(next)
		for i, m := range failed.Mistakes {
			failed.Mistakes[i].Key = keyAt(m.Line, m.Column)
		}
		return failed
	}
	writeJSON(w, http.StatusOK, map[string]string{"yaml": string(next)})
	return nil
}
