// Package page holds the console's web page, and serves it.
package page

import (
	"embed"
	"html"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
)

var (
	//go:embed index.html
	index string
	//go:embed assets
	assets embed.FS
)

// Policy is the content security policy under which the page works: nothing
// inline, nothing from elsewhere, and no string that turns into markup.
const Policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Not from package mime, which lets the machine's own settings give scripts a type that browsers refuse.
var contentTypes = map[string]string{
	".js":  "text/javascript; charset=utf-8",
	".css": "text/css; charset=utf-8",
	".svg": "image/svg+xml",
}

// ServeAsset writes the named script, style sheet or image, and reports whether there is one.
func ServeAsset(w http.ResponseWriter, name string) bool {
	data, err := assets.ReadFile("assets/" + name)
	if err != nil {
		return false
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	_, _ = w.Write(data)
	return true
}

// Serve writes the page, with links that lead below the address that was asked for.
func Serve(w http.ResponseWriter, r *http.Request) {
	// RequestURI still has any prefix that was stripped from the URL.
	asked, err := url.ParseRequestURI(r.RequestURI)
	if err != nil {
		asked = r.URL
	}
	// A redirect would also add a missing slash, but loop with a router that takes it off again.
	text := index
	if _, last := path.Split(asked.EscapedPath()); last != "" {
		text = strings.ReplaceAll(text, `"./assets/`, `"./`+html.EscapeString(last)+`/assets/`)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, text)
}
