package exec

// Hold puts off the closing of the device's session until [Executable.Release]. It fails if that has happened.
func (e *Executable) Hold() bool {
	for {
		if users := e.users.Load(); users < 0 || e.users.CompareAndSwap(users, users+1) {
			return users >= 0
		}
	}
}

// Release ends a hold. The last one, after [Executable.Close], frees the device's memory.
func (e *Executable) Release() error {
	if e.users.Add(-1) >= 0 || e.Device == nil {
		return nil
	}
	return e.Device.Close()
}

// Close lets go of the idle memory, which a timer would otherwise keep for a while, and ends its maker's hold.
func (e *Executable) Close() error {
	e.runPool.close()
	e.evalPool.close()
	return e.Release()
}
