package errors

type Code string

func (c Code) Error() string { return string(c) }

const Declined Code = "declined"
