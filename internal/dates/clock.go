package dates

// Clock returns the seconds since midnight of the time that follows a date, as it
// is written, or 0 when there is none.
func Clock[T text](s T) int32 {
	colon := 1
	for colon < len(s) && (s[colon] != ':' || !twoDigits(s, colon+1) || colon+3 < len(s) && isDigit(s[colon+3])) {
		colon++
	}
	// SAS joins the date to the time with a colon too.
	if colon >= 4 && colon < len(s) && twoDigits(s, colon-4) && twoDigits(s, colon-2) {
		colon += 3
	}
	if colon >= len(s) || !isDigit(s[colon-1]) || !twoDigits(s, colon+1) {
		return 0
	}
	hour, second, rest := int32(s[colon-1]-'0'), 60*pairAt(s, colon+1), colon+3
	if twoDigits(s, colon-2) {
		hour = pairAt(s, colon-2)
	}
	if twoDigits(s, rest+1) && s[rest] == ':' {
		second += pairAt(s, rest+1)
	}
	for ; rest+1 < len(s); rest++ {
		if half := s[rest] | ' '; s[rest+1]|' ' == 'm' && (half == 'a' || half == 'p') {
			if hour %= 12; half == 'p' {
				hour += 12
			}
			break
		}
	}
	return min(3600*hour+second, 24*3600-1)
}

func twoDigits[T text](s T, at int) bool {
	return at >= 0 && at+1 < len(s) && isDigit(s[at]) && isDigit(s[at+1])
}

func pairAt[T text](s T, at int) int32 { return 10*int32(s[at]-'0') + int32(s[at+1]-'0') }

func isDigit(c byte) bool { return c-'0' <= 9 }
