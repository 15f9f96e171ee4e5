package imports

import "database/sql"

var _ sql.Result
