package sentinelgin_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/gin-gonic/gin"

	"github.com/sentinel/sentinel/contrib/sentinelgin"
	sentinel "github.com/sentinel/sentinel/runtime"
)

func getUser(c *gin.Context) { c.String(http.StatusOK, "user %s", c.Param("id")) }

func ExampleMiddleware() {
	engine, err := sentinel.New()
	if err != nil {
		log.Fatal(err)
	}
	if err := engine.Load([]byte(`flow: [{resource: "GET /users/:id", limit: 1, per: 1h}]`)); err != nil {
		log.Fatal(err)
	}
	defer engine.Close()
	defer sentinel.SetDefault(sentinel.SetDefault(engine))

	router := gin.New()
	router.Use(gin.Recovery(), sentinelgin.Middleware())
	router.GET("/users/:id", getUser)

	for _, path := range []string{"/users/1", "/users/2"} {
		w := httptest.NewRecorder()
		router.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
		fmt.Println(w.Code, w.Body)
	}
	// Output:
	// 200 user 1
	// 429 Too Many Requests
}
