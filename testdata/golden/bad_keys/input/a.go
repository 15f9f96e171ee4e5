package badkeys

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"net/http"
)

type (
	Request  struct{ Region string }
	NotFound struct{}
)

func (*NotFound) Error() string { return "" }

var ErrGone = errors.New("gone")

//sentinel:resource params=req,req.Regoin,idd,price,x:total,y:req.Region+ weight=price
func Params(id int, req *Request, price float64) (total int, err error) { return 0, nil }

//sentinel:resource ignore=ErrGon,NotFound,Request,io.EOFF failIf=Params
func Ignore() (int, error) { return 0, nil }

//sentinel:resource timeout=1s
func NoContext() error { return nil }

//sentinel:resource timeout=1s
func Outlives(context.Context) (io.ReadCloser, *sql.Tx, *sql.Row, *http.Response, <-chan int, error) {
	return nil, nil, nil, nil, nil, nil
}

//sentinel:resource
func Silent() int { return 0 }

//sentinel:resource
func ErrorFirst() (error, int) { return nil, 0 }

//sentinel:resource recover=true
func Concrete() *NotFound { return nil }

//sentinel:resource blockHandler=nothing fallback=nothing ignore=ErrGone
func NeverFails() {}

//sentinel:resource blockHandler=nothing failIf=nothing
func NoResults() {}

func nothing() {}
