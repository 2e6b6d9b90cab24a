k: deep
