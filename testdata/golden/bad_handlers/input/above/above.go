package above

import badhandlers "example.com/app/bad_handlers"

func Busy() error { return badhandlers.Missing() }
